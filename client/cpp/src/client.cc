// The game's side of the client. It only moves plain structs; encoding and decoding are left to the transport's thread.
#include "waypost/client.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <tuple>
#include <unordered_map>

#include "batches.h"
#include "transport.h"

namespace waypost {
namespace {

using internal::Numbered;
using internal::Ticket;

// What the two threads share, apart from the answers themselves.
struct Signal {
  std::mutex mutex;
  std::condition_variable arrived;
  bool has_answers = false;
};

// The queries of one kind, from asking to the callback.
template <typename Query, typename Answer>
class Desk {
 public:
  void ask(Unit unit, Query&& query, Callback<Answer>&& done) {
    if (unit) {
      Latest& latest = latest_[*unit];
      const bool is_sent = latest.ticket != 0 && latest.ticket <= last_flushed_;
      if (is_sent && latest.is_kept) {
        held_.insert_or_assign(*unit, std::pair(std::move(query), std::move(done)));
        return;
      }
      waiting_.erase(latest.ticket);
      latest = {last_ticket_ + 1, latest.is_kept || is_sent};
    }
    waiting_.emplace(++last_ticket_, Waiting{unit, std::move(done)});
    unsent_.emplace_back(last_ticket_, std::move(query));
  }

  void cancel(std::uint64_t unit) {
    if (const auto node = latest_.extract(unit)) waiting_.erase(node.mapped().ticket);
    held_.erase(unit);
  }

  void flush(internal::Transport& transport, std::size_t batch_size, Signal& signal) {
    last_flushed_ = last_ticket_;
    const auto is_replaced = [this](const auto& query) { return waiting_.count(query.first) == 0; };
    unsent_.erase(std::remove_if(unsent_.begin(), unsent_.end(), is_replaced), unsent_.end());
    if (unsent_.empty()) return;
    const auto deliver = [this, &signal](Numbered<Result<Answer>> answers) {
      const std::lock_guard lock(signal.mutex);
      arrived_.push_back(std::move(answers));
      signal.has_answers = true;
      signal.arrived.notify_one();
    };
    const std::size_t count = unsent_.size();
    transport.post(
        [queries = std::exchange(unsent_, {}), errand = internal::Errand<Answer>{transport, batch_size, deliver}] {
          internal::send(queries, errand);
        });
    unsent_.reserve(count);
  }

  // The caller holds the signal's lock.
  void collect() {
    for (auto& answers : arrived_) collected_.push_back(std::move(answers));
    arrived_.clear();
  }

  // Each answer is taken out before its callback runs, so that one which throws or polls costs no other.
  std::size_t run_callbacks() {
    std::size_t count = 0;
    while (!collected_.empty()) {
      if (next_ == collected_.front().size()) {
        collected_.pop_front();
        next_ = 0;
        continue;
      }
      auto& [ticket, answer] = collected_.front()[next_++];
      const auto node = waiting_.extract(ticket);
      if (!node) continue;
      if (const Unit unit = node.mapped().unit) move_up(*unit);
      ++count;
      if (node.mapped().done) node.mapped().done(std::move(answer));
    }
    return count;
  }

  std::size_t pending() const { return waiting_.size() + held_.size(); }
  bool has_collected() const { return !collected_.empty(); }

 private:
  struct Waiting {
    Unit unit;
    Callback<Answer> done;
  };

  struct Latest {
    Ticket ticket = 0;
    // Set once its unit has asked faster than answers come. Replacing each query would then leave it with none.
    bool is_kept = false;
  };

  // The unit's query has been answered, so the one that was held behind it takes its place.
  void move_up(std::uint64_t unit) {
    latest_.erase(unit);
    if (auto next = held_.extract(unit)) {
      latest_[unit].is_kept = true;
      ask(unit, std::move(next.mapped().first), std::move(next.mapped().second));
    }
  }

  // No query has the ticket 0.
  Ticket last_ticket_ = 0, last_flushed_ = 0;
  std::unordered_map<Ticket, Waiting> waiting_;
  std::unordered_map<std::uint64_t, Latest> latest_;
  std::unordered_map<std::uint64_t, std::pair<Query, Callback<Answer>>> held_;
  Numbered<Query> unsent_;
  // Guarded by the signal's lock.
  std::vector<Numbered<Result<Answer>>> arrived_;
  std::deque<Numbered<Result<Answer>>> collected_;
  // The place in the first of those.
  std::size_t next_ = 0;
};

}  // namespace

struct Client::State {
  explicit State(const Options& options) : batch_size(options.batch_size), transport(options) {}

  template <typename Query, typename Answer>
  void ask(Unit unit, Query& query, Callback<Answer>& done) {
    std::get<Desk<Query, Answer>>(desks).ask(unit, std::move(query), std::move(done));
  }

  template <typename Visit>
  void each_desk(const Visit& visit) {
    std::apply([&](auto&... desk) { (visit(desk), ...); }, desks);
  }

  std::size_t batch_size;
  Signal signal;
  std::tuple<Desk<PathQuery, Path>, Desk<SightQuery, Sight>, Desk<ProbeQuery, Probe>, Desk<RandomQuery, RandomPoint>,
             Desk<RayQuery, Ray>, Desk<internal::Encoded, std::string>>
      desks;
  // Last, so that its thread has ended before the rest is destroyed.
  internal::Transport transport;
};

Client::Client(const Options& options) : state_(std::make_unique<State>(options)) {}
Client::Client(Client&& other) noexcept = default;
Client& Client::operator=(Client&& other) noexcept = default;
Client::~Client() = default;

void Client::find_path(Unit unit, PathQuery query, Callback<Path> done) { state_->ask(unit, query, done); }
void Client::check_sight(Unit unit, SightQuery query, Callback<Sight> done) { state_->ask(unit, query, done); }
void Client::probe(Unit unit, ProbeQuery query, Callback<Probe> done) { state_->ask(unit, query, done); }
void Client::find_random_point(Unit unit, RandomQuery query, Callback<RandomPoint> done) {
  state_->ask(unit, query, done);
}
void Client::raycast(Unit unit, RayQuery query, Callback<Ray> done) { state_->ask(unit, query, done); }

void Client::call_encoded(const std::string& method, const std::string& map, std::string request,
                          Callback<std::string> done) {
  internal::Encoded query{method, map, std::move(request)};
  state_->ask(kNoUnit, query, done);
}

void Client::cancel(std::uint64_t unit) {
  state_->each_desk([&](auto& desk) { desk.cancel(unit); });
}

std::size_t Client::update() {
  const std::size_t count = poll();
  flush();
  return count;
}

std::size_t Client::poll() {
  {
    const std::lock_guard lock(state_->signal.mutex);
    state_->each_desk([](auto& desk) { desk.collect(); });
    state_->signal.has_answers = false;
  }
  std::size_t count = 0;
  state_->each_desk([&](auto& desk) { count += desk.run_callbacks(); });
  return count;
}

void Client::flush() {
  state_->each_desk([&](auto& desk) { desk.flush(state_->transport, state_->batch_size, state_->signal); });
}

void Client::wait(std::chrono::milliseconds timeout) {
  // A callback that threw has left these.
  bool has_collected = false;
  state_->each_desk([&](const auto& desk) { has_collected |= desk.has_collected(); });
  if (has_collected) return;
  Signal& signal = state_->signal;
  std::unique_lock lock(signal.mutex);
  signal.arrived.wait_for(lock, std::min<std::chrono::milliseconds>(timeout, std::chrono::hours(24)),
                          [&] { return signal.has_answers; });
}

std::size_t Client::pending() const {
  std::size_t count = 0;
  state_->each_desk([&](const auto& desk) { count += desk.pending(); });
  return count;
}

}  // namespace waypost
