// A game loop of 1,000 bots that chase, check sight and wander, at a tick of 100 ms. With the demo running:
//
//     bots [ADDRESS [MAP [TICKS]]]
#include <waypost/client.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>
#include <thread>
#include <vector>

namespace {

using namespace std::chrono_literals;
using waypost::Result;
using waypost::Vec3;

constexpr std::size_t kBots = 1000;
constexpr auto kTick = 100ms;
constexpr float kStep = 0.7F;
constexpr float kRange = 30;
// A bot thinks on every fifth tick, and each tick is that of a fifth of them.
constexpr std::size_t kTicksPerThought = 5;

struct Bot {
  Vec3 position{};
  // The points still to be reached, the next one last.
  std::vector<Vec3> way{};
};

class World {
 public:
  World(const waypost::Options& options, std::string map) : client_(options), map_(std::move(map)) {}

  // Even bots wander. Each odd one starts near the bot before it, and chases that.
  void spawn() {
    for (std::size_t id = 0; id < kBots; id += 2) {
      draw(id, std::nullopt, [this, id](Vec3 point) {
        bots_[id].position = bots_[id + 1].position = point;
        draw(id + 1, point, [this, id](Vec3 near) { bots_[id + 1].position = near; });
      });
    }
    for (client_.flush(); client_.pending() > 0; client_.update()) client_.wait(1s);
  }

  void tick(std::size_t number) {
    client_.poll();
    for (std::size_t id = 0; id < kBots; ++id) {
      walk(bots_[id]);
      if (id % kTicksPerThought != number % kTicksPerThought) continue;
      if (id % 2 == 1) {
        chase(id);
      } else if (bots_[id].way.empty()) {
        draw(id, bots_[id].position, [this, id](Vec3 goal) { go(id, goal, 0); });
      }
    }
    client_.flush();
  }

  int paths = 0, lines = 0, failures = 0;

 private:
  template <typename Then>
  void draw(std::size_t id, std::optional<Vec3> center, Then then) {
    client_.find_random_point(id, {map_, center, kRange}, [this, then](const Result<waypost::RandomPoint>& drawn) {
      if (succeeded(drawn) && drawn->outcome == waypost::PointOutcome::kFound) then(drawn->point);
    });
  }

  // It closes in until it sees its prey, and then keeps its distance. A real game would add an eye height to both ends.
  void chase(std::size_t id) {
    client_.check_sight(id, {map_, bots_[id].position, bots_[id - 1].position},
                        [this, id](const Result<waypost::Sight>& sight) {
                          if (!succeeded(sight)) return;
                          ++lines;
                          go(id, bots_[id - 1].position, sight->blocked ? 1 : 5);
                        });
  }

  void go(std::size_t id, Vec3 goal, float stop_distance) {
    waypost::PathQuery query{map_, bots_[id].position, goal};
    query.stop_distance = stop_distance;
    query.max_length = 10 * kRange;
    client_.find_path(id, std::move(query), [this, id](const Result<waypost::Path>& path) {
      // While the service is away, a bot keeps the way that it has.
      if (!succeeded(path)) return;
      ++paths;
      // The first point is where the bot was when it asked.
      if (path->outcome == waypost::PathOutcome::kComplete) {
        bots_[id].way.assign(path->points.rbegin(), path->points.rend() - 1);
      }
    });
  }

  static void walk(Bot& bot) {
    if (bot.way.empty()) return;
    const Vec3 from = bot.position, to = bot.way.back();
    const float left = std::hypot(to.x - from.x, to.y - from.y, to.z - from.z);
    const float share = left > kStep ? kStep / left : 1;
    bot.position = {from.x + (to.x - from.x) * share, from.y + (to.y - from.y) * share,
                    from.z + (to.z - from.z) * share};
    if (left <= kStep) bot.way.pop_back();
  }

  template <typename T>
  bool succeeded(const Result<T>& result) {
    if (!result && failures++ == 0) std::fprintf(stderr, "%s\n", result.error().message.c_str());
    return static_cast<bool>(result);
  }

  waypost::Client client_;
  std::string map_;
  std::vector<Bot> bots_{kBots};
};

// The processor time of this thread.
double busy_ms() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return 1e3 * static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_nsec);
}

}  // namespace

int main(int count, char** arguments) {
  waypost::Options options;
  if (count > 1) options.endpoints = {arguments[1]};
  if (const char* token = std::getenv("WAYPOST_TOKEN")) options.token = token;
  World world(options, count > 2 ? arguments[2] : "valley");
  world.spawn();

  const std::size_t ticks = count > 3 ? std::stoul(arguments[3]) : 100;
  double total_ms = 0, worst_ms = 0;
  auto due = std::chrono::steady_clock::now();
  for (std::size_t number = 0; number < ticks; ++number) {
    const double began = busy_ms();
    world.tick(number);
    const double took = busy_ms() - began;
    total_ms += took;
    worst_ms = std::max(worst_ms, took);
    std::this_thread::sleep_until(due += kTick);
  }
  std::printf("%d paths, %d sight lines, %d failures\n", world.paths, world.lines, world.failures);
  std::printf("ms a tick on the game's thread: mean %.3f worst %.3f\n", total_ms / static_cast<double>(ticks),
              worst_ms);
  return world.failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
