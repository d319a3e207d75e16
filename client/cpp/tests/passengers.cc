// Runs the controller through the vectors that it shares with the Rust client. Their file describes its own commands.
#include <waypost/deck.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <iterator>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using namespace waypost::deck;
using waypost::Vec3;
using Words = std::vector<std::string>;

// In the order of the enums.
const Words kStatuses = {"Riding", "Leaving", "InCombat", "Dead", "Bystander"};
const Words kReasons = {"",       "Departed", "Departing", "InCombat", "Dead",   "Changed",   "TimedOut",
                        "NoTime", "Crowded",  "NoPath",    "OffDeck",  "NoMesh", "CallFailed"};

template <typename Enum>
Enum named(const Words& names, const std::string& name) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) throw std::invalid_argument(name);
  return static_cast<Enum>(found - names.begin());
}

Vec3 point(std::string text) {
  std::replace(text.begin(), text.end(), ',', ' ');
  std::string x, y, z;
  std::istringstream(text) >> x >> y >> z;
  return {std::stof(x), std::stof(y), std::stof(z)};
}

std::ostream& operator<<(std::ostream& out, Vec3 at) { return out << at.x << ',' << at.y << ',' << at.z; }

std::string spell(const Order& order) {
  std::ostringstream out;
  out << order.passenger;
  if (order.action == Action::kWalk) out << " walk " << order.points.back() << ' ' << order.duration.count();
  if (order.action == Action::kExit) out << " exit";
  if (order.reason != Reason::kNone) {
    out << (order.action == Action::kStop ? " stop " : " stay ") << kReasons.at(static_cast<std::size_t>(order.reason));
  }
  if (order.reason == Reason::kCallFailed) {
    const waypost::Code code = order.error.code;
    out << (code == waypost::Code::kUnavailable        ? " Unavailable"
            : code == waypost::Code::kDeadlineExceeded ? " DeadlineExceeded"
                                                       : " ?");
  }
  return out.str();
}

std::string spell(const Call& call) {
  std::ostringstream out;
  out << (call.status == Status::kLeaving ? "returns" : "walks");
  out << ' ' << call.passengers.front().id;
  if (call.passengers.size() > 1) out << " to " << call.passengers.back().id;
  for (const Vec3 place : call.occupied) out << " beside " << place;
  return out.str();
}

template <typename Item>
std::string spell(const std::vector<Item>& items) {
  std::string text;
  for (const Item& item : items) text += (text.empty() ? "" : "; ") + spell(item);
  return text;
}

class Dock {
 public:
  std::string run(const Words& words) {
    const std::string& command = words.at(0);
    const auto number = [&](std::size_t index) { return std::stoll(words.at(index)); };
    if (command == "reserve") {
      Options options;
      options.tuning.reserve = Duration(number(1));
      controller_ = Controller("ferry", options);
    } else if (command == "depart") {
      departure_ = Duration(number(1));
    } else if (command == "aboard" || command == "also" || command == "crowd") {
      if (command != "also") aboard_.clear();
      for (auto id = command == "crowd" ? 1 : number(1); id <= number(1); ++id) {
        const Vec3 anchor = words.size() > 4 ? point(words[4]) : Vec3{};
        aboard_.push_back({static_cast<std::uint64_t>(id), point(words.at(3)), anchor, Duration(3000),
                           named<Status>(kStatuses, words.at(2))});
      }
    } else if (command == "nobody") {
      aboard_.clear();
    } else if (command == "stall" || command == "run") {
      std::vector<Order> orders;
      for (auto tick = command == "run" ? number(1) / 100 : 1; tick > 0; --tick) {
        now_ += Duration(command == "run" ? 100 : number(1));
        Update update = controller_.update(now_, departure_ - now_, aboard_);
        orders.insert(orders.end(), update.orders.begin(), update.orders.end());
        calls_.insert(calls_.end(), update.calls.begin(), update.calls.end());
      }
      return spell(orders);
    } else if (command == "answer") {
      Plan plan{Action::kExit};
      if (words.at(1) == "walk") plan = {Action::kWalk, {}, {point(words.at(2))}, Duration(4000)};
      if (words.at(1) == "crowded") plan = {Action::kStay, Reason::kCrowded};
      calls_.at(0).answer(std::vector(calls_.at(0).passengers.size(), plan));
      calls_.erase(calls_.begin());
    } else if (command == "drop") {
      calls_.clear();
    } else if (command == "calls") {
      return spell(calls_);
    } else if (command == "sent") {
      const Call& call = calls_.at(0);
      return "pause " + std::to_string(call.pause_remaining.count()) + " lag " + std::to_string(call.lag.count()) +
             " reserve " + std::to_string(call.tuning.reserve.count());
    } else if (command == "lag") {
      return std::to_string(controller_.lag().count());
    } else {
      throw std::invalid_argument(command);
    }
    return "";
  }

 private:
  Controller controller_{"ferry"};
  Duration now_{}, departure_{};
  std::vector<Passenger> aboard_;
  std::vector<Call> calls_;
};

}  // namespace

int main(int count, char** arguments) {
  std::ifstream file(count > 1 ? arguments[1] : "");
  Dock dock;
  int cases = 0, failures = 0, number = 0;
  for (std::string line; std::getline(file, line);) {
    ++number;
    if (line.empty() || line[0] == '#') continue;
    if (line[0] != ' ') {
      dock = Dock();
      ++cases;
      continue;
    }
    const std::size_t arrow = line.find(" -> ");
    const std::string expected = arrow == std::string::npos ? "" : line.substr(arrow + 4);
    std::istringstream commands(line.substr(0, arrow));
    std::string actual;
    for (std::string command; std::getline(commands, command, ';');) {
      std::istringstream words(command);
      actual += dock.run({std::istream_iterator<std::string>(words), {}});
    }
    if (actual == expected) continue;
    std::cerr << "line " << number << ": expected \"" << expected << "\", but got \"" << actual << "\"\n";
    ++failures;
  }
  std::cout << cases << " cases, " << failures << " failures\n";
  return cases > 0 && failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
