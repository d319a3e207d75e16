// For the benchmark `clients`: what a batched path costs the game's thread, from asking to its callback.
//
//     path_cost ADDRESS MAP <PAIRS
//
// Each line has a start and a goal. It prints the microseconds for one path, and how many were complete.
#include <waypost/client.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <iostream>
#include <limits>
#include <vector>

namespace {

constexpr int kPasses = 3;
constexpr std::size_t kPathsPerTick = 100;

double busy_micros() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return 1e6 * static_cast<double>(time.tv_sec) + 1e-3 * static_cast<double>(time.tv_nsec);
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return EXIT_FAILURE;
  waypost::Client client({{arguments[1]}});
  std::vector<waypost::PathQuery> queries;
  for (waypost::Vec3 a, b; std::cin >> a.x >> a.y >> a.z >> b.x >> b.y >> b.z;) queries.push_back({arguments[2], a, b});

  double best = std::numeric_limits<double>::infinity();
  int complete = 0;
  for (int pass = 0; pass < kPasses; ++pass) {
    complete = 0;
    const double began = busy_micros();
    for (std::size_t unit = 0; unit < queries.size(); ++unit) {
      client.find_path(unit, queries[unit], [&](const waypost::Result<waypost::Path>& path) {
        complete += path && path->outcome == waypost::PathOutcome::kComplete ? 1 : 0;
      });
      if (client.pending() < kPathsPerTick && unit + 1 < queries.size()) continue;
      for (client.flush(); client.pending() > 0; client.poll()) client.wait(std::chrono::seconds(1));
    }
    best = std::min(best, busy_micros() - began);
  }
  std::cout << best / static_cast<double>(queries.size()) << ' ' << complete << '\n';
}
