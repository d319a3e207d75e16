// Why a question could not be answered.
#pragma once

#include <string>
#include <utility>
#include <variant>

namespace waypost {

// The gRPC status codes that Waypost uses, by their numbers.
enum class Code {
  kInvalidArgument = 3,
  kDeadlineExceeded = 4,
  kNotFound = 5,
  kPermissionDenied = 7,
  kResourceExhausted = 8,
  kFailedPrecondition = 9,
  kUnimplemented = 12,
  // A bug, or a code that Waypost does not use.
  kInternal = 13,
  // No server could be reached.
  kUnavailable = 14,
  kUnauthenticated = 16,
};

// As the schema's `ErrorReason`, which explains each.
enum class ErrorReason {
  // The error did not come from a server, or came from one that is newer than this library.
  kUnknown = 0,
  kInvalidField,
  kOverLimit,
  kReplyTooLarge,
  kMapNotFound,
  kCurveNotFound,
  kTransportNotFound,
  kPatrolNotFound,
  kDataBroken,
  kModeUnavailable,
  kOptionUnsupported,
  kOverloaded,
  kDeadlineExceeded,
  kShuttingDown,
  kUnauthenticated,
  kAdminOnly,
  kInternal,
  kZoneNotFound,
};

struct Error {
  Code code = Code::kInternal;
  ErrorReason reason = ErrorReason::kUnknown;
  // For people: the field, file or endpoint, and the cause.
  std::string message;
};

// An answer or an error. Asking it for the one that it does not hold throws `std::bad_variant_access`.
template <typename T>
class Result {
 public:
  Result(T value) : held_(std::move(value)) {}
  Result(Error error) : held_(std::move(error)) {}

  explicit operator bool() const { return held_.index() == 0; }
  T& operator*() { return std::get<0>(held_); }
  const T& operator*() const { return std::get<0>(held_); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  const Error& error() const { return std::get<1>(held_); }

 private:
  std::variant<T, Error> held_;
};

}  // namespace waypost
