// C++ Recast behind a C interface.

#include <DetourNavMesh.h>
#include <DetourNavMeshBuilder.h>
#include <Recast.h>

#include <cmath>
#include <cstring>
#include <memory>
#include <vector>

namespace {
template <class T> std::unique_ptr<T, void (*)(T *)> owned(T *object, void (*release)(T *)) {
    return {object, release};
}
} // namespace

// The same fields as `Settings` in the engine.
struct RecastSettings {
    double cellSize, cellHeight, agentHeight, agentRadius, agentClimb, maxSlopeDegrees;
};

// Bakes one tile with the stages and constants that Waypost uses. Returns its area in plan view, or 0 on failure.
extern "C" double recast_bake(const float *vertices, int vertexCount, const int *triangles, int triangleCount,
                              const RecastSettings *settings) {
    const float cellSize = settings->cellSize, cellHeight = settings->cellHeight;
    const int height = std::ceil(settings->agentHeight / settings->cellHeight - 1e-6);
    const int radius = std::ceil(settings->agentRadius / settings->cellSize - 1e-6);
    const int climb = std::floor(settings->agentClimb / settings->cellHeight + 1e-6);
    const int longestEdge = std::lround(6 * settings->agentHeight / settings->cellSize);

    rcContext context(false);
    float low[3], high[3];
    int width, depth;
    rcCalcBounds(vertices, vertexCount, low, high);
    rcCalcGridSize(low, high, cellSize, &width, &depth);

    auto solid = owned(rcAllocHeightfield(), rcFreeHeightField);
    std::vector<unsigned char> areas(triangleCount);
    rcMarkWalkableTriangles(&context, settings->maxSlopeDegrees, vertices, vertexCount, triangles, triangleCount,
                            areas.data());
    if (!rcCreateHeightfield(&context, *solid, width, depth, low, high, cellSize, cellHeight) ||
        !rcRasterizeTriangles(&context, vertices, vertexCount, triangles, areas.data(), triangleCount, *solid, climb))
        return 0;
    rcFilterLowHangingWalkableObstacles(&context, climb, *solid);
    rcFilterLedgeSpans(&context, height, climb, *solid);
    rcFilterWalkableLowHeightSpans(&context, height, *solid);

    auto open = owned(rcAllocCompactHeightfield(), rcFreeCompactHeightfield);
    auto outlines = owned(rcAllocContourSet(), rcFreeContourSet);
    auto mesh = owned(rcAllocPolyMesh(), rcFreePolyMesh);
    auto detail = owned(rcAllocPolyMeshDetail(), rcFreePolyMeshDetail);
    const bool built = rcBuildCompactHeightfield(&context, height, climb, *solid, *open) &&
                       rcErodeWalkableArea(&context, radius, *open) && rcBuildDistanceField(&context, *open) &&
                       rcBuildRegions(&context, *open, 0, 64, 400) &&
                       rcBuildContours(&context, *open, 1.3f, longestEdge, *outlines) &&
                       rcBuildPolyMesh(&context, *outlines, 6, *mesh) &&
                       rcBuildPolyMeshDetail(&context, *mesh, *open, 6 * cellSize, cellHeight, *detail);
    if (!built)
        return 0;

    double twiceArea = 0;
    for (int polygon = 0; polygon < mesh->npolys; ++polygon) {
        const unsigned short *corners = &mesh->polys[2 * mesh->nvp * polygon];
        for (int last = 2; last < mesh->nvp && corners[last] != RC_MESH_NULL_IDX; ++last) {
            const unsigned short *a = &mesh->verts[3 * corners[0]], *b = &mesh->verts[3 * corners[last - 1]],
                                 *c = &mesh->verts[3 * corners[last]];
            twiceArea += (b[2] - a[2]) * (c[0] - a[0]) - (b[0] - a[0]) * (c[2] - a[2]);
        }
    }
    return twiceArea / 2 * cellSize * cellSize;
}

// Rebuilds a lone tile with the bounding-volume tree that Detour snaps fastest with. The tile has 32-bit links, and
// its corners lie on the cells of `settings`. Returns the size of the new tile, or 0 if it does not fit `room`.
extern "C" int recast_add_tree(const unsigned char *bytes, int size, const RecastSettings *settings,
                               unsigned char *out, int room) {
    dtNavMesh mesh;
    std::vector<unsigned char> copy(bytes, bytes + size);
    if (dtStatusFailed(mesh.init(copy.data(), size, 0)))
        return 0;
    const dtMeshTile &tile = *mesh.getTileAt(0, 0, 0);
    const dtMeshHeader &header = *tile.header;

    const double cell[3] = {settings->cellSize, settings->cellHeight, settings->cellSize};
    std::vector<unsigned short> vertices, polygons, flags;
    for (int index = 0; index < 3 * header.vertCount; ++index)
        vertices.push_back(std::lround((tile.verts[index] - header.bmin[index % 3]) / cell[index % 3]));
    std::vector<unsigned char> areas;
    std::vector<unsigned> details;
    std::vector<float> samples;
    for (int index = 0; index < header.polyCount; ++index) {
        const dtPoly &polygon = tile.polys[index];
        const dtPolyDetail &detail = tile.detailMeshes[index];
        for (int corner = 0; corner < DT_VERTS_PER_POLYGON; ++corner)
            polygons.push_back(corner < polygon.vertCount ? polygon.verts[corner] : RC_MESH_NULL_IDX);
        // A tile counts neighbours from 1, so a wall's 0 becomes the null index.
        for (unsigned short neighbour : polygon.neis)
            polygons.push_back(neighbour - 1);
        flags.push_back(polygon.flags);
        areas.push_back(polygon.getArea());
        details.insert(details.end(), {unsigned(samples.size() / 3), unsigned(polygon.vertCount + detail.vertCount),
                                       detail.triBase, detail.triCount});
        for (int corner = 0; corner < polygon.vertCount; ++corner)
            samples.insert(samples.end(), &tile.verts[3 * polygon.verts[corner]],
                           &tile.verts[3 * polygon.verts[corner] + 3]);
        samples.insert(samples.end(), &tile.detailVerts[3 * detail.vertBase],
                       &tile.detailVerts[3 * (detail.vertBase + detail.vertCount)]);
    }

    dtNavMeshCreateParams parameters = {};
    parameters.verts = vertices.data();
    parameters.vertCount = header.vertCount;
    parameters.polys = polygons.data();
    parameters.polyFlags = flags.data();
    parameters.polyAreas = areas.data();
    parameters.polyCount = header.polyCount;
    parameters.nvp = DT_VERTS_PER_POLYGON;
    parameters.detailMeshes = details.data();
    parameters.detailVerts = samples.data();
    parameters.detailVertsCount = samples.size() / 3;
    parameters.detailTris = tile.detailTris;
    parameters.detailTriCount = header.detailTriCount;
    rcVcopy(parameters.bmin, header.bmin);
    rcVcopy(parameters.bmax, header.bmax);
    parameters.walkableHeight = header.walkableHeight;
    parameters.walkableRadius = header.walkableRadius;
    parameters.walkableClimb = header.walkableClimb;
    parameters.cs = settings->cellSize;
    parameters.ch = settings->cellHeight;
    parameters.buildBvTree = true;

    unsigned char *rebuilt = nullptr;
    if (!dtCreateNavMeshData(&parameters, &rebuilt, &size))
        return 0;
    size = size <= room ? size : 0;
    std::memcpy(out, rebuilt, size);
    dtFree(rebuilt);
    return size;
}
