// Between the library's plain types and the schema's messages.
#pragma once

#include <grpcpp/support/status.h>

#include <string>
#include <vector>

#include "waypost/error.h"
#include "waypost/queries.h"
#include "waypost/v1/common.pb.h"

namespace waypost::internal {

void write(Vec3 point, v1::Vec3* message);
void write(const Snap& snap, v1::Snap* message);
void write(const Filter& filter, v1::Filter* message);

Vec3 read(const v1::Vec3& message);
std::vector<Vec3> read(const google::protobuf::RepeatedPtrField<v1::Vec3>& messages);

Error error_of(const grpc::Status& status, const std::string& endpoint);
Error error_of(const v1::ItemError& item);

// The service refuses a whole call for one wild point, which must not cost the others in it their answers.
bool is_plausible(Vec3 point);

}  // namespace waypost::internal
