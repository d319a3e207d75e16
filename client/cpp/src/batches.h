// Turning a tick's queries into calls, and their replies into answers. All of it runs on the transport's thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "waypost/error.h"
#include "waypost/queries.h"

namespace waypost::internal {

class Transport;

// What ties an answer to its query.
using Ticket = std::uint64_t;

template <typename T>
using Numbered = std::vector<std::pair<Ticket, T>>;

// A request that is encoded already.
struct Encoded {
  std::string method, map, request;
};

// Where queries go, and where the answers of each call are handed in.
template <typename Answer>
struct Errand {
  Transport& transport;
  std::size_t batch_size;
  std::function<void(Numbered<Result<Answer>>)> deliver;
};

void send(const Numbered<PathQuery>& queries, const Errand<Path>& errand);
void send(const Numbered<SightQuery>& queries, const Errand<Sight>& errand);
void send(const Numbered<ProbeQuery>& queries, const Errand<Probe>& errand);
void send(const Numbered<RandomQuery>& queries, const Errand<RandomPoint>& errand);
void send(const Numbered<RayQuery>& queries, const Errand<Ray>& errand);
void send(const Numbered<Encoded>& queries, const Errand<std::string>& errand);

}  // namespace waypost::internal
