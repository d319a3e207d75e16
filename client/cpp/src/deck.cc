// The rules for passengers. `client/src/deck/vectors.txt` holds them to those of the Rust controller.
#include "waypost/deck.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <random>
#include <utility>

#include "wire.h"

namespace waypost::deck {
namespace {

using internal::is_plausible;

// Well within the service's default limit.
constexpr std::size_t kWalkersPerCall = 64;

// Small enough that the sum of a few cannot overflow.
Duration bounded(Duration time) { return std::clamp(time, Duration::zero(), Duration::max() / 16); }

// A number that is not one equals itself here.
bool is_same(Vec3 a, Vec3 b) {
  const auto same = [](float one, float other) { return one == other || (std::isnan(one) && std::isnan(other)); };
  return same(a.x, b.x) && same(a.y, b.y) && same(a.z, b.z);
}

// The time at one update.
struct Moment {
  // Whether the next update might come inside the stop margin.
  bool is_departing() const { return pause_remaining <= options.tuning.stop_margin + lag; }

  // Whether there is time for a walk and for what follows it. A walk must also be over before the stop margin ends it.
  bool fits(Duration walk, Duration afterwards) const {
    const Duration spare = std::max(afterwards + options.tuning.reserve, options.tuning.stop_margin);
    return !is_departing() && walk + spare + lag <= pause_remaining;
  }

  Duration now, pause_remaining, lag;
  // Whether the vehicle is in the same pause as at the last update.
  bool same_pause;
  const Options& options;
};

class Clock {
 public:
  Moment advance(Duration now, Duration pause_remaining, const Options& options) {
    if (last_update_ && now >= *last_update_) {
      const Duration length = now - *last_update_;
      const auto is_spent = [&](Gap gap) { return gap.length <= length || now - gap.ended >= options.lag_window; };
      gaps_.erase(std::remove_if(gaps_.begin(), gaps_.end(), is_spent), gaps_.end());
      gaps_.push_back({now, length});
    } else {
      // Times read before a clock went back mean nothing.
      *this = {};
    }
    // A stall can hide a whole crossing, so being docked both times is not enough.
    const bool same_pause = pause_remaining > Duration::zero() && now < departure_;
    last_update_ = now;
    departure_ = now + pause_remaining;
    return {now, pause_remaining, lag(), same_pause, options};
  }

  Duration lag() const { return gaps_.empty() ? Duration::zero() : gaps_.front().length; }

 private:
  struct Gap {
    Duration ended, length;
  };

  std::optional<Duration> last_update_;
  Duration departure_{};
  // Each is later and shorter than the one before it, so the first is the worst.
  std::deque<Gap> gaps_;
};

Plan failed(Code code, const char* message) {
  return {Action::kStay, Reason::kCallFailed, {}, {}, {code, {}, message}};
}

// What the controller remembers of a passenger.
class Rider {
 public:
  explicit Rider(const Passenger& passenger) : passenger_(passenger) {}

  bool is(Status status) const { return passenger_.status == status; }
  bool is_choosing() const { return is(Status::kRiding) && phase_ == Phase::kWaiting; }
  bool needs_plan(const Moment& moment) const { return wants_to_move(moment) && hindrance(moment) == Reason::kNone; }
  // Where it will stand.
  Vec3 place() const { return phase_ == Phase::kWalking ? point_ : passenger_.position; }

  void ask(Call& call, const Moment& moment) {
    enter(Phase::kWaiting, moment.now + moment.options.reply_timeout, passenger_.position);
    mailbox_ = std::make_shared<std::optional<Plan>>();
    call.passengers.push_back(passenger_);
    call.mailboxes.push_back(mailbox_);
  }

  std::optional<Plan> update(const Passenger& passenger, const Moment& moment) {
    const Passenger before = std::exchange(passenger_, passenger);
    if (const Reason reason = interruption(before, moment); reason != Reason::kNone) {
      const bool was_walking = phase_ == Phase::kWalking;
      told_ = Reason::kNone;
      enter(Phase::kStanding);
      if (was_walking) return Plan{Action::kStop, reason};
    }
    if (phase_ == Phase::kWaiting) return take_plan(moment);
    if (phase_ == Phase::kWalking) return walk_on(moment);
    const Reason reason = wants_to_move(moment) ? hindrance(moment) : Reason::kNone;
    return reason == Reason::kNone ? std::nullopt : tell({Action::kStay, reason});
  }

 private:
  enum class Phase { kStanding, kWaiting, kWalking, kExiting };

  void enter(Phase phase, Duration until = {}, Vec3 point = {}) {
    phase_ = phase;
    until_ = until;
    point_ = point;
    mailbox_.reset();
  }

  // What has made its walk, or the plan that it waits for, out of date.
  Reason interruption(const Passenger& before, const Moment& moment) const {
    const bool is_changed = !is(before.status);
    if (is_changed && is(Status::kInCombat)) return Reason::kInCombat;
    if (is_changed && is(Status::kDead)) return Reason::kDead;
    if (!moment.same_pause) return Reason::kDeparted;
    const bool has_new_anchor = !is_same(passenger_.exit_anchor, before.exit_anchor) && phase_ != Phase::kExiting;
    return is_changed || has_new_anchor ? Reason::kChanged : Reason::kNone;
  }

  bool wants_to_move(const Moment& moment) const {
    const bool has_errand = is(Status::kLeaving) || (is(Status::kRiding) && !has_spread_);
    return has_errand && phase_ == Phase::kStanding && until_ <= moment.now &&
           moment.pause_remaining > Duration::zero();
  }

  Duration time_after_walk() const { return is(Status::kLeaving) ? passenger_.exit_duration : Duration::zero(); }

  // Why it is no use asking.
  Reason hindrance(const Moment& moment) const {
    if (!is_plausible(passenger_.position)) return Reason::kOffDeck;
    if (!is_plausible(passenger_.exit_anchor)) return Reason::kNoPath;
    return moment.fits({}, time_after_walk()) ? Reason::kNone : Reason::kNoTime;
  }

  bool is_at_point(const Moment& moment) const {
    const Vec3 at = passenger_.position;
    return std::hypot(at.x - point_.x, at.y - point_.y, at.z - point_.z) <= moment.options.tolerance;
  }

  std::optional<Plan> take_plan(const Moment& moment) {
    if (!is_plausible(passenger_.position) || !is_at_point(moment)) {
      enter(Phase::kStanding);
      return std::nullopt;
    }
    if (std::optional<Plan>& plan = *mailbox_) return follow(std::move(*plan), moment);
    if (mailbox_.use_count() == 1) return follow(failed(Code::kUnavailable, "the call was dropped"), moment);
    if (moment.now < until_) return std::nullopt;
    return follow(failed(Code::kDeadlineExceeded, "no reply within the reply timeout"), moment);
  }

  // The service checked the time as it was when asked, so it is checked again.
  std::optional<Plan> follow(Plan plan, const Moment& moment) {
    if (plan.action == Action::kWalk && plan.points.empty()) plan = failed(Code::kInternal, "a walk has no points");
    plan.duration = bounded(plan.duration);
    if (plan.action == Action::kWalk && moment.fits(plan.duration, time_after_walk())) {
      enter(Phase::kWalking, moment.now + plan.duration, plan.points.back());
      has_spread_ |= is(Status::kRiding);
      told_ = Reason::kNone;
      return plan;
    }
    if (plan.action == Action::kExit && moment.fits({}, passenger_.exit_duration)) return exit();
    rest(moment);
    return tell(plan.action == Action::kStay ? plan : Plan{Action::kStay, Reason::kNoTime});
  }

  std::optional<Plan> walk_on(const Moment& moment) {
    const bool has_arrived = moment.now >= until_ && is_plausible(passenger_.position) && is_at_point(moment);
    if (has_arrived && !is(Status::kLeaving)) {
      enter(Phase::kStanding);
      return std::nullopt;
    }
    if (moment.is_departing()) return stop(Reason::kDeparting, moment);
    if (is(Status::kLeaving) && !moment.fits(bounded(until_ - moment.now), passenger_.exit_duration)) {
      return stop(Reason::kNoTime, moment);
    }
    if (has_arrived) return exit();
    if (moment.now - until_ > moment.options.walk_grace + moment.lag) return stop(Reason::kTimedOut, moment);
    return std::nullopt;
  }

  Plan stop(Reason reason, const Moment& moment) {
    rest(moment);
    told_ = reason;
    return {Action::kStop, reason};
  }

  Plan exit() {
    enter(Phase::kExiting);
    return {Action::kExit};
  }

  void rest(const Moment& moment) { enter(Phase::kStanding, moment.now + moment.options.retry_interval); }

  std::optional<Plan> tell(const Plan& stay) {
    return std::exchange(told_, stay.reason) == stay.reason ? std::nullopt : std::optional(stay);
  }

  // As of the last update.
  Passenger passenger_;
  Phase phase_ = Phase::kStanding;
  // When it may ask again, gives up waiting, or is due at its target.
  Duration until_{};
  // Where it asked from, or is walking to.
  Vec3 point_;
  std::shared_ptr<std::optional<Plan>> mailbox_;
  bool has_spread_ = false;
  // The last reason given in this pause.
  Reason told_ = Reason::kNone;
};

}  // namespace

struct Controller::State {
  // One call's worth of the riders with `status` who need a plan. They now wait for it.
  std::optional<Call> ask(Status status, const Moment& moment) {
    Call call{status, transport, {}, {}, moment.pause_remaining, moment.lag, options.tuning, 0, {}};
    for (auto& [id, rider] : riders) {
      if (call.passengers.size() < kWalkersPerCall && rider.is(status) && rider.needs_plan(moment))
        rider.ask(call, moment);
    }
    return call.passengers.empty() ? std::nullopt : std::optional(std::move(call));
  }

  std::string transport;
  Options options;
  std::mt19937_64 seeds;
  Clock clock{};
  std::map<std::uint64_t, Rider> riders{};
};

Controller::Controller(std::string transport, const Options& options)
    : state_(new State{std::move(transport), options, std::mt19937_64(options.seed.value_or(std::random_device{}()))}) {
  Options& own = state_->options;
  for (Duration* time :
       {&own.tuning.reserve, &own.tuning.stop_margin, &own.reply_timeout, &own.retry_interval, &own.walk_grace}) {
    *time = bounded(*time);
  }
}

Controller::Controller(Controller&& other) noexcept = default;
Controller& Controller::operator=(Controller&& other) noexcept = default;
Controller::~Controller() = default;

Update Controller::update(Duration now, Duration pause_remaining, const std::vector<Passenger>& aboard) {
  const Moment moment = state_->clock.advance(bounded(now), bounded(pause_remaining), state_->options);
  auto& riders = state_->riders;
  auto known = std::exchange(riders, {});
  Update update;
  for (Passenger passenger : aboard) {
    if (riders.count(passenger.id) > 0) continue;
    passenger.exit_duration = bounded(passenger.exit_duration);
    riders.insert(known.extract(passenger.id));
    Rider& rider = riders.try_emplace(passenger.id, passenger).first->second;
    if (auto plan = rider.update(passenger, moment)) update.orders.push_back({std::move(*plan), passenger.id});
  }

  while (auto call = state_->ask(Status::kLeaving, moment)) update.calls.push_back(std::move(*call));
  // Two calls at once could give away the same place.
  if (std::any_of(riders.begin(), riders.end(), [](const auto& entry) { return entry.second.is_choosing(); }))
    return update;
  if (auto call = state_->ask(Status::kRiding, moment)) {
    for (const auto& [id, rider] : riders) {
      if (!rider.is_choosing() && is_plausible(rider.place())) call->occupied.push_back(rider.place());
    }
    call->seed = state_->seeds();
    update.calls.push_back(std::move(*call));
  }
  return update;
}

Duration Controller::lag() const { return state_->clock.lag(); }

}  // namespace waypost::deck
