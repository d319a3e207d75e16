// A controller for passengers of ships and other transports: it spreads them out after boarding, and gets them off in
// time or not at all. Positions are local to the model. Use it on the thread that polls the client.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "waypost/client.h"

namespace waypost::deck {

// Negative ones count as 0.
using Duration = std::chrono::milliseconds;

// The schema's `DeckTuning`, with its defaults. The controller and the service use the same values.
struct Tuning {
  float speed = 2;
  Duration reserve{2'000}, stop_margin{1'500};
  float search_radius = 8, spacing = 1.5, deck_height = 1;
  Snap snap{};
};

struct Options {
  Tuning tuning{};
  // How long a gap between updates counts as lag after it has ended.
  Duration lag_window{10'000};
  Duration reply_timeout{3'000};
  // The wait before asking again, after a refusal, a failed call or a walk that timed out.
  Duration retry_interval{1'000};
  // How much longer than planned a walk may take, on top of the lag.
  Duration walk_grace{2'000};
  // How far a passenger may be from a point and still be at it.
  float tolerance = 0.3F;
  // Makes the choice of places repeatable.
  std::optional<std::uint64_t> seed{};
};

// A change stops a passenger's walk.
enum class Status {
  // It takes one walk to a free place, in the first pause that allows it.
  kRiding,
  // It wants to get off at the dock where the vehicle is now.
  kLeaving,
  kInCombat,
  kDead,
  // Someone else moves it, such as a player. Others keep their distance.
  kBystander,
};

struct Passenger {
  // Of two with the same number, the second is ignored.
  std::uint64_t id = 0;
  Vec3 position{};
  // Where its exit begins, and how long that takes.
  Vec3 exit_anchor{};
  Duration exit_duration{};
  Status status = Status::kRiding;
};

enum class Action {
  // Follow `points` in `duration`, and stand at their end.
  kWalk,
  // End the walk where the passenger is now.
  kStop,
  // Begin the exit. The controller does not interrupt it.
  kExit,
  // Do nothing. It is not repeated while the reason and the pause stay the same.
  kStay,
};

enum class Reason {
  kNone,
  // The vehicle has left, though it may have docked again since the last update.
  kDeparted,
  // The pause has reached its stop margin.
  kDeparting,
  kInCombat,
  kDead,
  // Its status or its anchor has changed in another way.
  kChanged,
  kTimedOut,
  kNoTime,
  kCrowded,
  kNoPath,
  kOffDeck,
  kNoMesh,
  kCallFailed,
};

// What the service advises for one passenger. An exit means that it is at its anchor.
struct Plan {
  Action action = Action::kStay;
  // Of a stop or a stay.
  Reason reason = Reason::kNone;
  std::vector<Vec3> points{};
  Duration duration{};
  // With `Reason::kCallFailed`.
  Error error{};
};

// A plan whose time has been checked for this tick. Carry it out at once.
struct Order : Plan {
  std::uint64_t passenger = 0;
};

// A question for the service. Calls may finish late, out of order or never, and dropping one counts as a failure.
struct Call {
  // Queues it on `client`. The controller reads the reply at its first update after the client's poll.
  void send(Client& client) const;
  // Hands in the plans, one for each passenger, as `send` does.
  void answer(const std::vector<Plan>& plans) const;

  // `kRiding` asks for free places, and `kLeaving` for the ways back.
  Status status = Status::kRiding;
  std::string transport;
  std::vector<Passenger> passengers;
  std::vector<Vec3> occupied;
  Duration pause_remaining{}, lag{};
  Tuning tuning;
  std::uint64_t seed = 0;
  // Where each passenger's plan goes. The controller lets go of one when that would be stale.
  std::vector<std::shared_ptr<std::optional<Plan>>> mailboxes;
};

struct Update {
  // At most one for each passenger.
  std::vector<Order> orders;
  std::vector<Call> calls;
};

// Directs the passengers of one vehicle, and holds the places that they have reserved. It reads no clock and never
// waits.
class Controller {
 public:
  // `transport` is a game object entry, such as `176310`, or a model's file name.
  explicit Controller(std::string transport, const Options& options = {});
  Controller(Controller&& other) noexcept;
  Controller& operator=(Controller&& other) noexcept;
  ~Controller();

  // Call it on every tick, also in transit and with nobody aboard, since the gaps in `now` are the lag.
  // `pause_remaining` is 0 while the vehicle moves. Whoever is left out of `aboard` is forgotten.
  [[nodiscard]] Update update(Duration now, Duration pause_remaining, const std::vector<Passenger>& aboard);

  // The longest gap between updates within the lag window.
  Duration lag() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace waypost::deck
