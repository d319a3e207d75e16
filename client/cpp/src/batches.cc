#include "batches.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "transport.h"
#include "waypost/v1/collision.pb.h"
#include "waypost/v1/path.pb.h"
#include "waypost/v1/point.pb.h"
#include "wire.h"

namespace waypost::internal {
namespace {

static_assert(static_cast<int>(PathShape::kDirect) == v1::PathShape_MAX);
static_assert(static_cast<int>(PointOutcome::kBudgetExceeded) == v1::PointOutcome_MAX);
static_assert(static_cast<int>(Liquid::kSlime) == v1::Liquid_MAX);

// A call for one kind of query. `key` is equal for queries that can share a call, `is_sound` is false for one that
// would fail the others in it, `add` puts one into the request, and `answers` takes them all out of the reply.
struct Paths {
  using Request = v1::FindPathsRequest;
  using Reply = v1::FindPathsResponse;
  static constexpr const char* kMethod = "NavigationService/FindPaths";
  static constexpr bool kIsBatch = true;

  // A batch is answered whole and under one budget, so walks must not wait for flights.
  static auto key(const PathQuery& query) { return std::tie(query.map, query.mode); }
  // A name that is not UTF-8 fails a whole call.
  static bool is_sound(const PathQuery& query) {
    const auto is_ascii = [](const std::string& name) {
      return std::all_of(name.begin(), name.end(), [](unsigned char letter) { return letter < 0x80; });
    };
    return std::all_of(query.filter.zones.begin(), query.filter.zones.end(), is_ascii);
  }

  static void add(const PathQuery& query, Request& request) {
    v1::FindPathRequest* item = request.add_queries();
    item->set_map(query.map);
    write(query.start, item->mutable_start());
    write(query.goal, item->mutable_goal());
    item->set_mode(static_cast<v1::TravelMode>(query.mode));
    item->set_shape(static_cast<v1::PathShape>(query.shape));
    item->set_allow_partial(query.allow_partial);
    item->set_stop_distance(query.stop_distance);
    item->set_stop_needs_sight(query.stop_needs_sight);
    if (query.eye_height) item->set_eye_height(*query.eye_height);
    if (query.max_length) item->set_max_length(*query.max_length);
    item->set_with_surfaces(query.with_surfaces);
    write(query.snap, item->mutable_snap());
    write(query.filter, item->mutable_filter());
  }

  static Path path_of(const v1::FindPathResponse& found) {
    Path path{static_cast<PathOutcome>(found.outcome()), read(found.points()), found.length()};
    if (found.has_start()) path.start = read(found.start().point());
    if (found.has_goal()) path.goal = read(found.goal().point());
    for (const v1::Link& link : found.links())
      path.links.push_back({link.segment(), static_cast<Surface>(link.surface())});
    for (const int surface : found.surfaces()) path.surfaces.push_back(static_cast<Surface>(surface));
    path.relative_heights = found.relative_heights();
    path.map_version = found.map_version();
    return path;
  }

  static void answers(const Reply& reply, std::vector<Result<Path>>& paths) {
    for (const v1::PathResult& item : reply.results()) {
      paths.push_back(item.has_path() ? Result<Path>(path_of(item.path())) : error_of(item.error()));
    }
  }
};

struct SightLines {
  using Request = v1::CheckSightRequest;
  using Reply = v1::CheckSightResponse;
  static constexpr const char* kMethod = "CollisionService/CheckSight";
  static constexpr bool kIsBatch = true;

  static auto key(const SightQuery& query) {
    return std::tie(query.map, query.ignore_terrain, query.ignore_props, query.zones);
  }
  static bool is_sound(const SightQuery& query) { return is_plausible(query.start) && is_plausible(query.goal); }

  static void add(const SightQuery& query, Request& request) {
    if (request.lines().empty()) {
      request.set_map(query.map);
      request.set_ignore_terrain(query.ignore_terrain);
      request.set_ignore_props(query.ignore_props);
      for (const std::string& zone : query.zones) request.add_zones(zone);
    }
    v1::SightLine* line = request.add_lines();
    write(query.start, line->mutable_start());
    write(query.goal, line->mutable_goal());
  }

  static void answers(const Reply& reply, std::vector<Result<Sight>>& lines) {
    for (const v1::SightResult& item : reply.results()) {
      lines.emplace_back(Sight{item.blocked(), item.fraction(), read(item.point()), read(item.normal())});
    }
  }
};

struct Probes {
  using Request = v1::ProbePointsRequest;
  using Reply = v1::ProbePointsResponse;
  static constexpr const char* kMethod = "CollisionService/ProbePoints";
  static constexpr bool kIsBatch = true;

  static auto key(const ProbeQuery& query) { return std::tie(query.map); }
  static bool is_sound(const ProbeQuery& query) { return is_plausible(query.point); }

  static void add(const ProbeQuery& query, Request& request) {
    request.set_map(query.map);
    write(query.point, request.add_points());
  }

  static void answers(const Reply& reply, std::vector<Result<Probe>>& probes) {
    const auto known = [](bool is_set, float height) { return is_set ? std::optional(height) : std::nullopt; };
    for (const v1::ProbeResult& item : reply.results()) {
      probes.emplace_back(Probe{known(item.has_ground(), item.ground()), known(item.has_ceiling(), item.ceiling()),
                                static_cast<Liquid>(item.liquid()), known(item.has_liquid_level(), item.liquid_level()),
                                item.submerged()});
    }
  }
};

struct RandomPoints {
  using Request = v1::FindRandomPointsRequest;
  using Reply = v1::FindRandomPointsResponse;
  static constexpr const char* kMethod = "NavigationService/FindRandomPoints";
  static constexpr bool kIsBatch = false;

  static void add(const RandomQuery& query, Request& request) {
    request.set_map(query.map);
    request.set_count(1);
    if (query.center) {
      write(*query.center, request.mutable_center());
      request.set_radius(query.radius);
      request.set_min_radius(query.min_radius);
      request.set_reachable(true);
    }
    request.set_mode(static_cast<v1::TravelMode>(query.mode));
    write(query.snap, request.mutable_snap());
    write(query.filter, request.mutable_filter());
    if (query.seed) request.set_seed(*query.seed);
  }

  static void answers(const Reply& reply, std::vector<Result<RandomPoint>>& points) {
    const Vec3 point = reply.points().empty() ? Vec3{} : read(reply.points(0));
    points.emplace_back(RandomPoint{static_cast<PointOutcome>(reply.outcome()), point});
  }
};

struct Rays {
  using Request = v1::RaycastRequest;
  using Reply = v1::RaycastResponse;
  static constexpr const char* kMethod = "NavigationService/Raycast";
  static constexpr bool kIsBatch = false;

  static void add(const RayQuery& query, Request& request) {
    request.set_map(query.map);
    write(query.start, request.mutable_start());
    write(query.goal, request.mutable_goal());
    request.set_mode(static_cast<v1::TravelMode>(query.mode));
    write(query.snap, request.mutable_snap());
    write(query.filter, request.mutable_filter());
  }

  static void answers(const Reply& reply, std::vector<Result<Ray>>& rays) {
    rays.emplace_back(Ray{static_cast<PointOutcome>(reply.outcome()), reply.hit(), read(reply.point()),
                          read(reply.normal()), reply.fraction()});
  }
};

template <typename Kind>
struct Batch {
  typename Kind::Request request;
  std::vector<Ticket> tickets;
};

template <typename Kind, typename Answer>
void dispatch(const std::string& map, const Batch<Kind>& batch, const Errand<Answer>& errand) {
  auto done = [tickets = batch.tickets, deliver = errand.deliver](Result<std::string> bytes) {
    std::vector<Result<Answer>> answers;
    typename Kind::Reply reply;
    if (bytes && reply.ParseFromString(*bytes)) Kind::answers(reply, answers);
    if (answers.size() != tickets.size()) {
      answers.assign(tickets.size(),
                     bytes ? Error{Code::kInternal, {}, "the reply does not fit the request"} : bytes.error());
    }
    Numbered<Result<Answer>> numbered;
    numbered.reserve(tickets.size());
    for (std::size_t index = 0; index < tickets.size(); ++index)
      numbered.emplace_back(tickets[index], std::move(answers[index]));
    deliver(std::move(numbered));
  };
  errand.transport.call(Kind::kMethod, map, batch.request.SerializeAsString(), std::move(done));
}

template <typename Kind, typename Query, typename Answer>
void send_alone(Ticket ticket, const Query& query, const Errand<Answer>& errand) {
  Batch<Kind> batch{{}, {ticket}};
  Kind::add(query, batch.request);
  dispatch(query.map, batch, errand);
}

template <typename Kind, typename Query, typename Answer>
void send_as(const Numbered<Query>& queries, const Errand<Answer>& errand) {
  if constexpr (Kind::kIsBatch) {
    std::map<decltype(Kind::key(queries[0].second)), Batch<Kind>> open;
    for (const auto& [ticket, query] : queries) {
      // The server says what is wrong with it, and may have a higher limit.
      if (!Kind::is_sound(query)) {
        send_alone<Kind>(ticket, query, errand);
        continue;
      }
      const auto entry = open.try_emplace(Kind::key(query)).first;
      Batch<Kind>& batch = entry->second;
      Kind::add(query, batch.request);
      batch.tickets.push_back(ticket);
      if (batch.tickets.size() < errand.batch_size) continue;
      dispatch(query.map, batch, errand);
      open.erase(entry);
    }
    for (const auto& [key, batch] : open) dispatch(std::get<0>(key), batch, errand);
  } else {
    for (const auto& [ticket, query] : queries) send_alone<Kind>(ticket, query, errand);
  }
}

}  // namespace

void send(const Numbered<PathQuery>& queries, const Errand<Path>& errand) { send_as<Paths>(queries, errand); }
void send(const Numbered<SightQuery>& queries, const Errand<Sight>& errand) { send_as<SightLines>(queries, errand); }
void send(const Numbered<ProbeQuery>& queries, const Errand<Probe>& errand) { send_as<Probes>(queries, errand); }
void send(const Numbered<RandomQuery>& queries, const Errand<RandomPoint>& errand) {
  send_as<RandomPoints>(queries, errand);
}
void send(const Numbered<RayQuery>& queries, const Errand<Ray>& errand) { send_as<Rays>(queries, errand); }

void send(const Numbered<Encoded>& queries, const Errand<std::string>& errand) {
  for (const auto& [ticket, query] : queries) {
    errand.transport.call(query.method, query.map, query.request,
                          [ticket = ticket, deliver = errand.deliver](Result<std::string> reply) {
                            deliver({{ticket, std::move(reply)}});
                          });
  }
}

}  // namespace waypost::internal
