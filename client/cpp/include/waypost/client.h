// A client for a game loop. In each tick, `poll` for the answers to earlier ones, ask, and `flush`.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "waypost/error.h"
#include "waypost/queries.h"

namespace waypost {

struct Options {
  // Replicas that serve the same data, such as `nav-1:50051`, `https://nav.example.com` or `unix:/run/waypost.sock`.
  // Calls take turns among those that answer.
  std::vector<std::string> endpoints{"127.0.0.1:50051"};
  // For each call, retries included, up to a day.
  std::chrono::milliseconds deadline{10'000};
  // The most tries for a call that meets an unreachable or overloaded server.
  int attempts = 5;
  // The pause once every endpoint has failed. It doubles, with jitter.
  std::chrono::milliseconds first_backoff{20}, max_backoff{1'000};
  std::string token{};
  // PEM text. Any of these turns TLS on. Without an authority, the system's are trusted.
  std::string ca_certificate{}, certificate{}, key{};
  // The most queries in one call. It must be within the server's `limits.batch_queries`.
  std::size_t batch_size = 250;
};

// The game's own number for whoever asks. A unit's newer query replaces its older one of the same kind, whose callback
// is then never called. Queries with `kNoUnit` replace nothing.
//
// A query that replaced a sent one is not itself replaced once it is sent: the newest waits for its answer. So a unit
// that asks faster than answers come still gets them.
using Unit = std::optional<std::uint64_t>;
inline constexpr Unit kNoUnit = std::nullopt;

template <typename T>
using Callback = std::function<void(Result<T>)>;

// Use one client from one thread at a time. Its calls run on a thread of its own, and callbacks run only inside `poll`
// and `update`. They may ask again. Destroying the client drops those that have not run.
class Client {
 public:
  // Connects on its first call, so the servers need not be up yet. Throws `std::invalid_argument` for options that
  // cannot work.
  explicit Client(const Options& options = {});
  Client(Client&& other) noexcept;
  Client& operator=(Client&& other) noexcept;
  ~Client();

  // None of these blocks. Paths, sight lines and probes go out as batches, in which a bad query fails alone.
  void find_path(Unit unit, PathQuery query, Callback<Path> done);
  void check_sight(Unit unit, SightQuery query, Callback<Sight> done);
  void probe(Unit unit, ProbeQuery query, Callback<Probe> done);
  void find_random_point(Unit unit, RandomQuery query, Callback<RandomPoint> done);
  void raycast(Unit unit, RayQuery query, Callback<Ray> done);

  // Any other unary call, with the messages of `waypost::messages` and the same retries. `method` is such as
  // `JourneyService/PlanJourney`, and `map` is sent as `x-waypost-map` unless it is empty. `cancel` does not reach it.
  template <typename Reply, typename Request>
  void call(const std::string& method, const std::string& map, const Request& request, Callback<Reply> done) {
    call_encoded(method, map, request.SerializeAsString(), [done = std::move(done)](Result<std::string> bytes) {
      Reply reply;
      if (!bytes) return done(bytes.error());
      if (!reply.ParseFromString(*bytes)) return done(Error{Code::kInternal, {}, "the reply is of another type"});
      done(std::move(reply));
    });
  }

  // Forgets all of a unit's queries. Call it before freeing anything that their callbacks use.
  void cancel(std::uint64_t unit);

  // `poll`, then `flush`.
  std::size_t update();
  // Runs the callbacks of the answers that have arrived, and returns how many it ran.
  std::size_t poll();
  // Sends what has been asked since the last flush.
  void flush();
  // Blocks until an answer has arrived or `timeout` has passed. It is for start-up and tools, not for a tick.
  void wait(std::chrono::milliseconds timeout);
  // How many callbacks have yet to run.
  std::size_t pending() const;

 private:
  void call_encoded(const std::string& method, const std::string& map, std::string request, Callback<std::string> done);

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace waypost
