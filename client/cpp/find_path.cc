// Finds paths in Waypost's demo world. See docs/other-languages.md.
//
// Usage: [WAYPOST_TOKEN=...] find_path [ADDRESS]

#include <grpcpp/grpcpp.h>

#include <chrono>
#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <memory>
#include <string>

#include "rpc_error.pb.h"
#include "waypost/v1/navigation.grpc.pb.h"

namespace {

namespace api = waypost::v1;
using Navigation = api::NavigationService::Stub;

api::Vec3 Point(float x, float y, float z) {
  api::Vec3 point;
  point.set_x(x);
  point.set_y(y);
  point.set_z(z);
  return point;
}

constexpr char kMap[] = "valley";
const api::Vec3 kCamp = Point(-100, 0, -90);
const api::Vec3 kWell = Point(60, 0, 50);
const api::Vec3 kFarAway = Point(9000, 0, 9000);
constexpr std::chrono::seconds kDeadline{5};

api::FindPathRequest Query(const std::string& map, const api::Vec3& start, const api::Vec3& goal) {
  api::FindPathRequest query;
  query.set_map(map);
  *query.mutable_start() = start;
  *query.mutable_goal() = goal;
  return query;
}

// Each call needs a context of its own. The map's name lets a proxy keep each map on one replica.
std::unique_ptr<grpc::ClientContext> Context(const std::string& map) {
  auto context = std::make_unique<grpc::ClientContext>();
  context->set_deadline(std::chrono::system_clock::now() + kDeadline);
  context->AddMetadata("x-waypost-map", map);
  if (const char* token = std::getenv("WAYPOST_TOKEN"); token && *token) {
    context->AddMetadata("authorization", std::string("Bearer ") + token);
  }
  return context;
}

// The server's fixed key for an error. Empty if the error is not the server's, as when it cannot be reached.
std::string Reason(const grpc::Status& status) {
  google::rpc::Status decoded;
  if (!decoded.ParseFromString(status.error_details())) return "";
  for (const auto& detail : decoded.details()) {
    if (google::rpc::ErrorInfo info; detail.UnpackTo(&info)) return info.reason();
  }
  return "";
}

// Finding no path is not an error, so look at the outcome before the points.
void Show(const api::FindPathResponse& path) {
  std::cout << api::PathOutcome_Name(path.outcome()) << ": ";
  if (path.outcome() == api::PATH_OUTCOME_COMPLETE || path.outcome() == api::PATH_OUTCOME_PARTIAL) {
    std::cout << path.length() << " m\n";
    for (const auto& point : path.points()) {
      std::cout << "  " << point.x() << ' ' << point.y() << ' ' << point.z() << '\n';
    }
  } else {
    std::cout << "no path\n";
  }
}

void Expect(bool holds, const char* what) {
  if (holds) return;
  std::cerr << "Expected " << what << '\n';
  std::exit(EXIT_FAILURE);
}

void ExpectOk(const grpc::Status& status) {
  if (status.ok()) return;
  const std::string reason = Reason(status);
  std::cerr << (reason.empty() ? "gRPC code " + std::to_string(status.error_code()) : reason) << ": "
            << status.error_message() << '\n';
  std::exit(EXIT_FAILURE);
}

void FindOnePath(Navigation& navigation) {
  const auto query = Query(kMap, kCamp, kWell);
  api::FindPathResponse path;
  ExpectOk(navigation.FindPath(Context(query.map()).get(), query, &path));
  Show(path);
  Expect(path.outcome() == api::PATH_OUTCOME_COMPLETE && path.points_size() >= 2, "a path to the well");
}

void FindABatch(Navigation& navigation) {
  api::FindPathsRequest batch;
  *batch.add_queries() = Query(kMap, kWell, kFarAway);
  *batch.add_queries() = Query(kMap, kWell, kCamp);
  *batch.add_queries() = Query(kMap, kWell, kCamp);
  batch.mutable_queries(1)->clear_goal();  // It has no goal, so it fails alone.

  api::FindPathsResponse reply;
  ExpectOk(navigation.FindPaths(Context(kMap).get(), batch, &reply));
  for (const auto& result : reply.results()) {
    if (result.has_error()) {
      std::cout << result.error().reason() << ": " << result.error().message() << '\n';
    } else {
      Show(result.path());
    }
  }
  Expect(reply.results_size() == 3, "a result for each query");
  Expect(reply.results(0).path().outcome() == api::PATH_OUTCOME_GOAL_OFF_MAP, "the first goal to be off the map");
  Expect(reply.results(1).error().reason() == "INVALID_FIELD", "the second query to fail");
  Expect(reply.results(2).path().outcome() == api::PATH_OUTCOME_COMPLETE, "the third query to find a path");
}

void AskForAMissingMap(Navigation& navigation) {
  const auto query = Query("vallley", kCamp, kWell);
  api::FindPathResponse path;
  const grpc::Status status = navigation.FindPath(Context(query.map()).get(), query, &path);
  if (Reason(status) != "MAP_NOT_FOUND") ExpectOk(status);
  Expect(!status.ok(), "a misspelt map to be refused");
  std::cout << Reason(status) << ": " << status.error_message() << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  const std::string address = argc > 1 ? argv[1] : "127.0.0.1:50051";
  std::cout << std::fixed << std::setprecision(1);

  // Keep one channel for the life of the program. Threads can share it, and it reconnects by itself.
  Navigation navigation(grpc::CreateChannel(address, grpc::InsecureChannelCredentials()));
  FindOnePath(navigation);
  FindABatch(navigation);
  AskForAMissingMap(navigation);
}
