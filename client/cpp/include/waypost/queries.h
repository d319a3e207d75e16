// The everyday queries and their answers. Points are in each map's own coordinates, and fields mean what those of the
// same names do in the schema. Later releases add fields at the ends of these structs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace waypost {

struct Vec3 {
  float x = 0, y = 0, z = 0;
};

// The values of these enums are the schema's. A newer server may send one that has no name here.
enum class TravelMode { kDefault = 0, kGround, kFlight, kSwim, kAmphibious };
enum class PathShape { kStraight = 1, kGrid, kSurface, kSmooth, kDirect };
enum class PathOutcome { kComplete = 1, kPartial, kUnreachable, kStartOffMap, kGoalOffMap, kTooLong, kBudgetExceeded };
enum class PointOutcome { kFound = 1, kOffMap, kNotEnough, kBudgetExceeded };
enum class Liquid { kNone = 1, kWater, kLava, kSlime };
enum class Surface {
  kGround = 1,
  kSteep,
  kWater,
  kLava,
  kSlime,
  kRoad,
  kDoor,
  kJump,
  kTeleport,
  kOther,
  kZoneLine,
  kLift
};

// How far a point may be moved to reach the map. What is unset is the map's own.
struct Snap {
  std::optional<float> radius{};
  std::optional<float> height{};
  bool ignore_height = false;
};

struct SurfaceCost {
  Surface surface = Surface::kGround;
  float cost = 1;
};

// Without a cost, these shapes are impassable.
struct Sphere {
  Vec3 center{};
  float radius = 0;
  std::optional<float> cost{};
};

struct Box {
  Vec3 min{}, max{};
  std::optional<float> cost{};
};

struct SlopeCost {
  float degrees = 0;
  float cost = 1;
};

// What a query may cross, and at what cost.
struct Filter {
  std::vector<Surface> exclude{};
  std::vector<SurfaceCost> costs{};
  std::vector<Sphere> spheres{};
  std::vector<Box> boxes{};
  std::vector<std::string> zones{};
  std::optional<SlopeCost> slope{};
};

struct PathQuery {
  std::string map;
  Vec3 start{}, goal{};
  TravelMode mode = TravelMode::kDefault;
  PathShape shape = PathShape::kStraight;
  bool allow_partial = false;
  float stop_distance = 0;
  bool stop_needs_sight = false;
  std::optional<float> eye_height{};
  std::optional<float> max_length{};
  bool with_surfaces = false;
  Snap snap{};
  Filter filter{};
};

// A segment that is not walked: from `points[segment]` to the next.
struct Link {
  std::uint32_t segment = 0;
  Surface surface = Surface::kJump;
};

// Finding no path is no error, so read `outcome` before `points`.
struct Path {
  PathOutcome outcome = PathOutcome::kUnreachable;
  std::vector<Vec3> points{};
  float length = 0;
  // Where each end was moved to, unless it is off the map.
  std::optional<Vec3> start{}, goal{};
  std::vector<Link> links{};
  std::vector<Surface> surfaces{};
  bool relative_heights = false;
  // When it changes, older paths are stale.
  std::string map_version{};
};

// Add eye heights to both ends.
struct SightQuery {
  std::string map;
  Vec3 start{}, goal{};
  bool ignore_terrain = false;
  bool ignore_props = false;
  std::vector<std::string> zones{};
};

struct Sight {
  bool blocked = false;
  // How much of the line is clear, from 0 to 1. The point and the normal are those of what blocks it.
  float fraction = 1;
  Vec3 point{}, normal{};
};

struct ProbeQuery {
  std::string map;
  Vec3 point{};
};

struct Probe {
  // The heights of the first solid under the point, and over it.
  std::optional<float> ground{}, ceiling{};
  Liquid liquid = Liquid::kNone;
  std::optional<float> liquid_level{};
  bool submerged = false;
};

// One point that can be reached from `center`, or without a centre one anywhere on the map.
struct RandomQuery {
  std::string map;
  std::optional<Vec3> center{};
  float radius = 0;
  float min_radius = 0;
  TravelMode mode = TravelMode::kDefault;
  Snap snap{};
  Filter filter{};
  std::optional<std::uint64_t> seed{};
};

struct RandomPoint {
  PointOutcome outcome = PointOutcome::kOffMap;
  Vec3 point{};
};

// A straight move, which on the ground follows the floor.
struct RayQuery {
  std::string map;
  Vec3 start{}, goal{};
  TravelMode mode = TravelMode::kDefault;
  Snap snap{};
  Filter filter{};
};

struct Ray {
  PointOutcome outcome = PointOutcome::kOffMap;
  bool hit = false;
  // Where the move ends, the normal of what stopped it, and how much of the way that is.
  Vec3 point{}, normal{};
  float fraction = 0;
};

}  // namespace waypost
