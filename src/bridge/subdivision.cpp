#include "bridge/subdivision.h"

#include <opensubdiv/bfr/refinerSurfaceFactory.h>
#include <opensubdiv/bfr/surface.h>
#include <opensubdiv/far/topologyDescriptor.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <vector>

using namespace OpenSubdiv;
using shared_cache = Bfr::SurfaceFactoryCacheThreaded<std::shared_mutex, std::shared_lock<std::shared_mutex>,
                                                      std::unique_lock<std::shared_mutex>>;

struct subdivision {
    std::unique_ptr<Far::TopologyRefiner> topology;
    std::unique_ptr<Bfr::RefinerSurfaceFactory<shared_cache>> faces;
};

struct subdivision_cursor {
    const subdivision *surface = nullptr;
    uint32_t face = 0;
    const float *values = nullptr;
    Bfr::Surface<float> limit;
    std::vector<float> points, results;
};

// OpenSubdiv prints what it dislikes, so that is refused here first.
static bool check(const Far::TopologyDescriptor &mesh, kiln_error *err) {
    std::set<std::pair<int, int>> unmatched;
    for (int i = 0; i < mesh.numCreases; i++)
        unmatched.insert(std::minmax(mesh.creaseVertexIndexPairs[2 * i], mesh.creaseVertexIndexPairs[2 * i + 1]));
    std::vector<int> valences(mesh.numVertices);
    const int *corners = mesh.vertIndicesPerFace;
    for (int face = 0; face < mesh.numFaces; corners += mesh.numVertsPerFace[face++])
        for (int i = 0, size = mesh.numVertsPerFace[face]; i < size; i++) {
            if (std::max(size, ++valences[corners[i]]) > SUBDIVISION_HIGHEST_VALENCE)
                return fail(err, KILN_BAD_INPUT, "face %d, or one of its vertices, has more than %d edges", face,
                            SUBDIVISION_HIGHEST_VALENCE);
            if (std::find(corners, corners + i, corners[i]) != corners + i)
                return fail(err, KILN_BAD_INPUT, "face %d uses vertex %d twice", face, corners[i]);
            unmatched.erase(std::minmax(corners[i], corners[(i + 1) % size]));
        }
    return unmatched.empty() || fail(err, KILN_BAD_INPUT, "a crease joins vertices %d and %d, which share no edge",
                                     unmatched.begin()->first, unmatched.begin()->second);
}

subdivision *subdivision_create(uint32_t face_count, const uint32_t *starts, const uint32_t *vertices,
                                uint32_t vertex_count, const subdivision_tags *tags, kiln_error *err) try {
    std::vector<int> sizes(face_count);
    for (uint32_t face = 0; face < face_count; face++)
        sizes[face] = int(starts[face + 1] - starts[face]);
    Far::TopologyDescriptor mesh;
    mesh.numVertices = int(vertex_count), mesh.numFaces = int(face_count);
    mesh.numVertsPerFace = sizes.data(), mesh.vertIndicesPerFace = reinterpret_cast<const int *>(vertices);
    mesh.numCreases = int(tags->crease_count), mesh.creaseWeights = tags->crease_sharpness;
    mesh.creaseVertexIndexPairs = reinterpret_cast<const int *>(tags->creases);
    mesh.numCorners = int(tags->corner_count), mesh.cornerVertexIndices = tags->corners;
    mesh.cornerWeights = tags->corner_sharpness;
    mesh.numHoles = int(tags->hole_count), mesh.holeIndices = tags->holes;
    if (!check(mesh, err))
        return nullptr;

    const Sdc::Options::VtxBoundaryInterpolation boundaries[] = {Sdc::Options::VTX_BOUNDARY_NONE,
                                                                 Sdc::Options::VTX_BOUNDARY_EDGE_AND_CORNER,
                                                                 Sdc::Options::VTX_BOUNDARY_EDGE_ONLY};
    Sdc::Options rules;
    rules.SetVtxBoundaryInterpolation(boundaries[tags->boundary]);
    auto made = std::make_unique<subdivision>();
    made->topology.reset(
        Far::TopologyRefinerFactory<Far::TopologyDescriptor>::Create(mesh, {Sdc::SCHEME_CATMARK, rules}));
    if (!made->topology) {
        fail(err, KILN_BAD_INPUT, "the faces do not form a mesh");
        return nullptr;
    }
    made->faces = std::make_unique<Bfr::RefinerSurfaceFactory<shared_cache>>(
        *made->topology, Bfr::SurfaceFactory::Options().SetApproxLevelSmooth(4));
    return made.release();
} catch (const std::bad_alloc &) {
    fail(err, KILN_OUT_OF_MEMORY, "out of memory");
    return nullptr;
}

void subdivision_free(subdivision *surface) { delete surface; }
void subdivision_cursor_free(subdivision_cursor *cursor) { delete cursor; }
bool subdivision_has_surface(const subdivision *surface, uint32_t face) {
    return surface->faces->FaceHasLimitSurface(int(face));
}

static bool prepare(subdivision_cursor &at, const subdivision *surface, uint32_t face, const float *values, int width) {
    if (at.surface != surface || at.face != face) {
        at.surface = nullptr, at.values = nullptr;
        if (!surface->faces->InitVertexSurface(int(face), &at.limit))
            return false;
        at.surface = surface, at.face = face;
    }
    if (at.values != values) {
        at.points.resize(size_t(at.limit.GetNumPatchPoints()) * width);
        at.results.resize(3 * size_t(width));
        at.limit.PreparePatchPoints(values, width, at.points.data(), width);
        at.values = values;
    }
    return true;
}

bool subdivision_evaluate(const subdivision *surface, subdivision_cursor **cursor, const float *values, uint32_t width,
                          const subdivision_samples *samples, kiln_error *err) try {
    subdivision_cursor &at = *(*cursor ? *cursor : *cursor = new subdivision_cursor);
    if (!prepare(at, surface, samples->face, values, int(width)))
        return fail(err, KILN_BAD_INPUT, "face %u has no limit surface", samples->face);
    Bfr::Parameterization domain = at.limit.GetParameterization();
    float *value = at.results.data(), *du = value + width, *dv = du + width;
    float slope_scale = domain.HasSubFaces() ? 0.5f : 1; // a quarter spans half a unit of the face's parameters
    for (uint32_t i = 0; i < samples->count; i++) {
        float place[2] = {std::clamp(samples->u[i], 0.0f, 1.0f), std::clamp(samples->v[i], 0.0f, 1.0f)};
        float uv[2] = {place[0], place[1]};
        if (domain.HasSubFaces())
            domain.ConvertNormalizedSubFaceToCoord(int(samples->corner), place, uv);
        if (samples->du)
            at.limit.Evaluate(uv, at.points.data(), int(width), value, du, dv);
        else
            at.limit.Evaluate(uv, at.points.data(), int(width), value);
        for (uint32_t part = 0; part < width; part++) {
            samples->value[part][i] = value[part];
            if (samples->du)
                samples->du[part][i] = slope_scale * du[part], samples->dv[part][i] = slope_scale * dv[part];
        }
    }
    return true;
} catch (const std::bad_alloc &) {
    return fail(err, KILN_OUT_OF_MEMORY, "out of memory");
}
