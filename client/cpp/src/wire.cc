#include "wire.h"

#include <cmath>

#include "error_details.pb.h"
#include "waypost/v1/error.pb.h"

namespace waypost::internal {
namespace {

// Values are only ever added at the ends, so each of these holds a whole enum to the schema.
static_assert(static_cast<int>(ErrorReason::kZoneNotFound) == v1::ErrorReason_MAX);
static_assert(static_cast<int>(PathOutcome::kBudgetExceeded) == v1::PathOutcome_MAX);
static_assert(static_cast<int>(Surface::kLift) == v1::Surface_MAX);
static_assert(static_cast<int>(TravelMode::kAmphibious) == v1::TravelMode_MAX);

// The service's default limit.
constexpr float kMaxCoordinate = 1e6F;

Code code_of(int code) {
  switch (code) {
    case grpc::INVALID_ARGUMENT:
    case grpc::DEADLINE_EXCEEDED:
    case grpc::NOT_FOUND:
    case grpc::PERMISSION_DENIED:
    case grpc::RESOURCE_EXHAUSTED:
    case grpc::FAILED_PRECONDITION:
    case grpc::UNIMPLEMENTED:
    case grpc::UNAVAILABLE:
    case grpc::UNAUTHENTICATED:
      return static_cast<Code>(code);
    default:
      return Code::kInternal;
  }
}

ErrorReason reason_of(const std::string& key) {
  v1::ErrorReason reason{};
  return v1::ErrorReason_Parse("ERROR_REASON_" + key, &reason) ? static_cast<ErrorReason>(reason)
                                                               : ErrorReason::kUnknown;
}

}  // namespace

void write(Vec3 point, v1::Vec3* message) {
  message->set_x(point.x);
  message->set_y(point.y);
  message->set_z(point.z);
}

void write(const Snap& snap, v1::Snap* message) {
  if (snap.radius) message->set_radius(*snap.radius);
  if (snap.height) message->set_height(*snap.height);
  message->set_ignore_height(snap.ignore_height);
}

void write(const Filter& filter, v1::Filter* message) {
  for (const Surface surface : filter.exclude) message->add_exclude(static_cast<v1::Surface>(surface));
  for (const SurfaceCost& own : filter.costs) {
    v1::SurfaceCost* cost = message->add_costs();
    cost->set_surface(static_cast<v1::Surface>(own.surface));
    cost->set_cost(own.cost);
  }
  for (const Sphere& sphere : filter.spheres) {
    v1::Avoid* avoid = message->add_avoid();
    write(sphere.center, avoid->mutable_sphere()->mutable_center());
    avoid->mutable_sphere()->set_radius(sphere.radius);
    if (sphere.cost) avoid->set_cost(*sphere.cost);
  }
  for (const Box& box : filter.boxes) {
    v1::Avoid* avoid = message->add_avoid();
    write(box.min, avoid->mutable_bounds()->mutable_min());
    write(box.max, avoid->mutable_bounds()->mutable_max());
    if (box.cost) avoid->set_cost(*box.cost);
  }
  for (const std::string& zone : filter.zones) message->add_zones(zone);
  if (filter.slope) {
    message->mutable_slope()->set_degrees(filter.slope->degrees);
    message->mutable_slope()->set_cost(filter.slope->cost);
  }
}

Vec3 read(const v1::Vec3& message) { return {message.x(), message.y(), message.z()}; }

std::vector<Vec3> read(const google::protobuf::RepeatedPtrField<v1::Vec3>& messages) {
  std::vector<Vec3> points;
  points.reserve(messages.size());
  for (const v1::Vec3& message : messages) points.push_back(read(message));
  return points;
}

Error error_of(const grpc::Status& status, const std::string& endpoint) {
  details::Status whole;
  details::ErrorInfo info;
  whole.ParseFromString(status.error_details());
  for (const details::Detail& detail : whole.details()) {
    if (detail.type_url() == "type.googleapis.com/google.rpc.ErrorInfo" && info.ParseFromString(detail.value())) {
      return {code_of(status.error_code()), reason_of(info.reason()), status.error_message()};
    }
  }
  // The server gives every error a reason, and the transport has several codes for a lost connection.
  const Code code = code_of(status.error_code());
  return {code == Code::kInternal ? Code::kUnavailable : code, {}, endpoint + ": " + status.error_message()};
}

Error error_of(const v1::ItemError& item) { return {code_of(item.code()), reason_of(item.reason()), item.message()}; }

bool is_plausible(Vec3 point) {
  return std::abs(point.x) <= kMaxCoordinate && std::abs(point.y) <= kMaxCoordinate &&
         std::abs(point.z) <= kMaxCoordinate;
}

}  // namespace waypost::internal
