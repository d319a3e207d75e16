// A whole Detour path query, so that the benchmark crosses into C++ once for each.

#include <DetourNavMesh.h>
#include <DetourNavMeshQuery.h>

#include <algorithm>
#include <cfloat>
#include <cstring>
#include <vector>

namespace {

// The most that Detour allows, so that no search ends early.
constexpr int kNodes = 65535;
constexpr int kLongestPath = 8192;

// A copy of a tile whose links, which Detour rebuilds, have the width that this build of it expects.
unsigned char* withOwnLinks(const unsigned char* tile, int size, int* newSize) {
    dtMeshHeader header;
    std::memcpy(&header, tile, sizeof header);
    const int before = sizeof header + 12 * header.vertCount + sizeof(dtPoly) * header.polyCount;
    const int after = sizeof(dtPolyDetail) * header.detailMeshCount + 12 * header.detailVertCount +
                      4 * header.detailTriCount + sizeof(dtBVNode) * header.bvNodeCount +
                      sizeof(dtOffMeshConnection) * header.offMeshConCount;
    *newSize = before + sizeof(dtLink) * header.maxLinkCount + after;
    auto* copy = static_cast<unsigned char*>(dtAlloc(*newSize, DT_ALLOC_PERM));
    std::memset(copy, 0, *newSize);
    std::memcpy(copy, tile, before);
    std::memcpy(copy + *newSize - after, tile + size - after, after);
    return copy;
}

dtNavMeshParams parametersOf(const unsigned char* const* tiles, int count) {
    std::vector<dtMeshHeader> headers(count);
    dtNavMeshParams parameters = {{FLT_MAX, 0, FLT_MAX}, 0, 0, count, 1};
    for (int tile = 0; tile < count; ++tile) {
        dtMeshHeader& header = headers[tile];
        std::memcpy(&header, tiles[tile], sizeof header);
        parameters.tileWidth = std::max(parameters.tileWidth, header.bmax[0] - header.bmin[0]);
        parameters.tileHeight = std::max(parameters.tileHeight, header.bmax[2] - header.bmin[2]);
        parameters.maxPolys = std::max(parameters.maxPolys, header.polyCount);
    }
    for (const dtMeshHeader& header : headers) {
        parameters.orig[0] = std::min(parameters.orig[0], header.bmin[0] - header.x * parameters.tileWidth);
        parameters.orig[2] = std::min(parameters.orig[2], header.bmin[2] - header.y * parameters.tileHeight);
    }
    return parameters;
}

}  // namespace

struct DetourPeer {
    dtNavMesh mesh;
    dtNavMeshQuery query;
    dtQueryFilter filter;
    dtPolyRef corridor[kLongestPath];
};

extern "C" {

// Null if Detour refuses the tiles.
DetourPeer* detour_new(const unsigned char* const* tiles, const int* sizes, int count) {
    auto* peer = new DetourPeer;
    const dtNavMeshParams parameters = parametersOf(tiles, count);
    bool ok = dtStatusSucceed(peer->mesh.init(&parameters));
    for (int tile = 0; ok && tile < count; ++tile) {
        int size;
        unsigned char* copy = withOwnLinks(tiles[tile], sizes[tile], &size);
        ok = dtStatusSucceed(peer->mesh.addTile(copy, size, DT_TILE_FREE_DATA, 0, nullptr));
    }
    if (ok && dtStatusSucceed(peer->query.init(&peer->mesh, kNodes))) return peer;
    delete peer;
    return nullptr;
}

void detour_free(DetourPeer* peer) { delete peer; }

void detour_set_cost(DetourPeer* peer, int area, float cost) { peer->filter.setAreaCost(area, cost); }

// Two snaps, the search and the straight path. Returns the number of points, or 0 if the goal is not reached.
int detour_path(DetourPeer* peer, const float* start, const float* goal, const float* reach, bool crossings,
                float* points, int room) {
    dtPolyRef first = 0, last = 0;
    float from[3], to[3];
    peer->query.findNearestPoly(start, reach, &peer->filter, &first, from);
    peer->query.findNearestPoly(goal, reach, &peer->filter, &last, to);
    if (!first || !last) return 0;
    int length = 0, count = 0;
    peer->query.findPath(first, last, from, to, &peer->filter, peer->corridor, &length, kLongestPath);
    if (!length || peer->corridor[length - 1] != last) return 0;
    peer->query.findStraightPath(from, to, peer->corridor, length, points, nullptr, nullptr, &count, room,
                                 crossings ? DT_STRAIGHTPATH_ALL_CROSSINGS : 0);
    return count;
}
}
