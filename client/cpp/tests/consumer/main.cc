// The library against real servers of the demo world, which `.ci/clients` starts.
//
//     consumer PROCESS ADDRESS ADDRESS
//
// It kills PROCESS, which serves the first address, while calls are in flight. TOKEN and CA are in the environment.
#include <waypost/client.h>
#include <waypost/deck.h>

#ifdef GOOGLE_PROTOBUF_VERSION
#error "the library's headers must not bring in protobuf"
#endif

#include <waypost/v1/journey.grpc.pb.h>

#include <cmath>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <stdexcept>

namespace {

using namespace std::chrono_literals;
using namespace waypost;

int failures = 0;

void expect(bool holds, const char* what) {
  if (holds) return;
  std::cerr << "expected " << what << '\n';
  ++failures;
}
#define EXPECT(condition) expect(static_cast<bool>(condition), #condition)

const PathQuery kToTheWell{"valley", {-100, 0, -90}, {60, 0, 50}};

void finish(Client& client) {
  for (client.flush(); client.pending() > 0; client.update()) client.wait(1s);
}

// Holds a query's result. Until its callback has run, that is an error of its own.
template <typename T>
struct Slot {
  Callback<T> fill() {
    return [this](Result<T> given) { result = std::move(given); };
  }
  bool is_unset() const { return !result && result.error().message == "unset"; }
  bool failed(Code code, ErrorReason reason) const {
    return !result && result.error().code == code && result.error().reason == reason;
  }

  Result<T> result = Error{Code::kInternal, {}, "unset"};
};

void each_query_is_answered_and_a_bad_one_fails_alone(Client& client) {
  Slot<Path> path, lost, astray, shut, garbled;
  Slot<Sight> wall, wild;
  Slot<Probe> lake;
  Slot<RandomPoint> drawn;
  Slot<Ray> ray;
  client.find_path(1, kToTheWell, path.fill());
  client.find_path(2, {"vally"}, lost.fill());
  client.find_path(3, {"valley", {NAN, 0, 0}}, astray.fill());
  PathQuery round{"harbour", {50, 240, 2}, {50, 310, 20}};
  round.filter.zones = {"bonfire"};
  client.find_path(4, round, shut.fill());
  round.filter.zones = {"T\xfcr"};
  client.find_path(5, round, garbled.fill());
  client.check_sight(1, {"valley", {20, 22, 40}, {60, 22, 40}}, wall.fill());
  client.check_sight(2, {"valley", {NAN, 22, 40}, {60, 22, 40}}, wild.fill());
  client.probe(1, {"valley", {-30, 8, -45}}, lake.fill());
  client.find_random_point(1, {"valley", Vec3{60, 20, 50}, 10}, drawn.fill());
  client.raycast(1, {"valley", {20, 20, 40}, {60, 20, 40}}, ray.fill());
  EXPECT(client.poll() == 0 && client.pending() == 10);
  finish(client);
  EXPECT(path.result->outcome == PathOutcome::kComplete && path.result->points.back().x == 60 &&
         path.result->length > 212);
  EXPECT(lost.failed(Code::kNotFound, ErrorReason::kMapNotFound));
  EXPECT(astray.failed(Code::kInvalidArgument, ErrorReason::kInvalidField));
  EXPECT(shut.result->points.size() > 4 && shut.result->links.at(0).surface == Surface::kLift);
  EXPECT(garbled.result.error().code == Code::kInvalidArgument);
  EXPECT(wall.result->blocked && std::abs(wall.result->point.x - 34) < 0.1);
  EXPECT(wild.failed(Code::kInvalidArgument, ErrorReason::kInvalidField));
  EXPECT(lake.result->liquid == Liquid::kWater && lake.result->liquid_level == 10.5F && lake.result->submerged);
  EXPECT(drawn.result->outcome == PointOutcome::kFound &&
         std::hypot(drawn.result->point.x - 60, drawn.result->point.z - 50) <= 10);
  EXPECT(ray.result->hit && ray.result->fraction < 0.5);
}

void a_newer_query_replaces_the_older(Client& client) {
  Slot<Path> sent, unsent, last, cancelled, first, second;
  client.find_path(1, kToTheWell, sent.fill());
  client.find_path(2, kToTheWell, cancelled.fill());
  client.flush();
  client.wait(60s);
  client.find_path(1, kToTheWell, unsent.fill());
  client.find_path(1, kToTheWell, last.fill());
  client.cancel(2);
  client.find_path(kNoUnit, kToTheWell, first.fill());
  client.find_path(kNoUnit, kToTheWell, second.fill());
  finish(client);
  EXPECT(sent.is_unset() && unsent.is_unset() && cancelled.is_unset());
  EXPECT(last.result && first.result && second.result);
}

void a_unit_that_asks_faster_than_answers_come_gets_them(Client& client) {
  std::vector<int> answered;
  const auto ask = [&](int number) {
    client.find_path(1, kToTheWell, [&answered, number](const Result<Path>&) { answered.push_back(number); });
    client.flush();
  };
  for (int number = 1; number <= 5; ++number) ask(number);
  EXPECT(client.pending() == 2);
  finish(client);
  EXPECT((answered == std::vector{2, 5}));
  for (int number = 6; number <= 8; ++number) ask(number);
  client.cancel(1);
  EXPECT(client.pending() == 0);
}

void any_call_can_be_made(Client& client) {
  v1::SampleTransportRequest request;
  request.set_transport("9000");
  Slot<v1::SampleTransportResponse> ferry;
  client.call("JourneyService/SampleTransport", "9000", request, ferry.fill());
  finish(client);
  EXPECT(ferry.result->stops_size() == 2);
  EXPECT(std::string(v1::JourneyService::service_full_name()) == "waypost.v1.JourneyService");
}

void a_passenger_walks_and_gets_off(Client& client) {
  deck::Controller ferry("9000");
  std::vector<deck::Passenger> aboard{{7, {4, 4.5, 2}, {4, 4.5, 2}, 3s}};
  deck::Duration now{};
  const auto order = [&] {
    for (const deck::Call& call : ferry.update(now += 100ms, 60s - now, aboard).calls) call.send(client);
    finish(client);
    return ferry.update(now, 60s - now, aboard).orders.at(0);
  };
  const deck::Order walk = order();
  EXPECT(walk.passenger == 7 && walk.action == deck::Action::kWalk && walk.points.size() > 1);
  aboard[0].status = deck::Status::kLeaving;
  EXPECT(order().action == deck::Action::kExit);
}

void a_refusal_has_its_reason(Options options) {
  const auto ask = [](const Options& own) {
    Client client(own);
    Slot<Path> path;
    client.find_path(1, kToTheWell, path.fill());
    finish(client);
    // Leaving with a call in flight must not hang.
    client.find_path(1, kToTheWell, nullptr);
    client.flush();
    return path;
  };
  if (!options.token.empty()) {
    options.token = "wrong";
    EXPECT(ask(options).failed(Code::kUnauthenticated, ErrorReason::kUnauthenticated));
  }
  options.deadline = 0s;
  EXPECT(ask(options).failed(Code::kDeadlineExceeded, ErrorReason::kUnknown));
  options.token = "two\nlines";
  try {
    ask(options);
    EXPECT(!"a token that no header can hold to be refused");
  } catch (const std::invalid_argument&) {
  }
}

void no_call_is_lost_with_a_replica(Options options, int process) {
  options.batch_size = 20;
  Client client(options);
  int complete = 0;
  for (int round = 0; round < 20; ++round) {
    for (std::uint64_t unit = 0; unit < 100; ++unit) {
      client.find_path(unit, kToTheWell,
                       [&](const Result<Path>& path) { complete += path && path->outcome == PathOutcome::kComplete; });
    }
    client.flush();
    client.wait(60s);
    if (round == 10) EXPECT(kill(process, SIGKILL) == 0);
    finish(client);
  }
  EXPECT(complete == 2000);

  options.endpoints.pop_back();
  Client alone(options);
  Slot<Path> path;
  alone.find_path(1, kToTheWell, path.fill());
  finish(alone);
  EXPECT(path.failed(Code::kUnavailable, ErrorReason::kUnknown));
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 4) return EXIT_FAILURE;
  Options options{{arguments[2], arguments[3]}, 60s};
  if (const char* token = std::getenv("TOKEN")) options.token = token;
  if (const char* authority = std::getenv("CA")) options.ca_certificate = authority;
  Client client(options);
  each_query_is_answered_and_a_bad_one_fails_alone(client);
  a_newer_query_replaces_the_older(client);
  a_unit_that_asks_faster_than_answers_come_gets_them(client);
  any_call_can_be_made(client);
  a_passenger_walks_and_gets_off(client);
  a_refusal_has_its_reason(options);
  no_call_is_lost_with_a_replica(options, std::stoi(arguments[1]));
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
