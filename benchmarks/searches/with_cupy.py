"""Hand-written CUDA: positions sorted by counting into a grid over the unit cube, with an empty cell on each side."""

import cupy
import numpy as np

from benchmarks.searches.cases import MOST, ROOM

SOURCE = r"""
#define EACH_POINT const int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < count)

__device__ int cell_of(float x, float y, float z, float radius, int side) {
    return ((int(x / radius) + 1) * side + int(y / radius) + 1) * side + int(z / radius) + 1;
}

extern "C" __global__ void tally(const float3* P, int count, float radius, int side, int* counts, int* ranks) {
    EACH_POINT ranks[i] = atomicAdd(counts + 1 + cell_of(P[i].x, P[i].y, P[i].z, radius, side), 1);
}

extern "C" __global__ void place(const float3* P, int count, float radius, int side, const int* starts,
                                 const int* ranks, float4* placed) {
    EACH_POINT {
        const float3 p = P[i];
        placed[starts[cell_of(p.x, p.y, p.z, radius, side)] + ranks[i]] = make_float4(p.x, p.y, p.z, __int_as_float(i));
    }
}

extern "C" __global__ void search(const float4* __restrict__ placed, int count, float radius, int side,
                                  const int* __restrict__ starts, float3* out) {
    EACH_POINT {
        const float4 p = placed[i];
        float3 total = make_float3(0, 0, 0);
        float best[MOST];
        int found[MOST], listed = 0;
        float2 list[ROOM];
        for (int k = 0; k < MOST; ++k) best[k] = radius * radius, found[k] = -1;
        for (int row = 0; row < 9; ++row) {
            const int middle = cell_of(p.x, p.y, p.z, radius, side) + ((row / 3 - 1) * side + row % 3 - 1) * side;
            for (int other = starts[middle - 1], end = starts[middle + 2]; other < end; ++other) {
                const float4 q = placed[other];
                float squared = (q.x - p.x) * (q.x - p.x) + (q.y - p.y) * (q.y - p.y) + (q.z - p.z) * (q.z - p.z);
                if (squared > best[MOST - 1]) continue;
                if (WITHIN && listed < ROOM) list[listed++] = make_float2(squared, __int_as_float(other));
                if (!NEAREST && !WITHIN) total.x += q.x, total.y += q.y, total.z += q.z;
                for (int k = 0, number = other; k < MOST * NEAREST; ++k) {
                    const float held = best[k];
                    const int held_number = found[k];
                    if (squared < held) best[k] = squared, found[k] = number, squared = held, number = held_number;
                }
            }
        }
        for (int k = 1; k < listed; ++k) {  // an insertion sort
            const float2 moved = list[k];
            int to = k;
            for (; to && list[to - 1].x > moved.x; --to) list[to] = list[to - 1];
            list[to] = moved;
        }
        for (int k = 0; k < listed; ++k) {
            const float4 q = placed[__float_as_int(list[k].y)];
            total.x += q.x, total.y += q.y, total.z += q.z;
        }
        for (int k = 0; k < MOST * NEAREST; ++k) {
            if (found[k] < 0) continue;
            const float4 q = placed[found[k]];
            total.x += q.x, total.y += q.y, total.z += q.z;
        }
        out[__float_as_int(p.w)] = total;
    }
}
"""


def _with_grid(P, radius, search_for):
    settings = {"MOST": MOST, "ROOM": ROOM, "NEAREST": search_for == "nearest", "WITHIN": search_for == "within"}
    module = cupy.RawModule(code=SOURCE, options=tuple(f"-D{name}={value:d}" for name, value in settings.items()))
    tally, place, search = map(module.get_function, ("tally", "place", "search"))
    count, side = len(P), int(1 / radius) + 3
    P, out, placed = cupy.asarray(P), cupy.empty((count, 3), "float32"), cupy.empty((count, 4), "float32")
    counts, ranks = cupy.empty(side**3 + 1, "int32"), cupy.empty(count, "int32")
    shape, grid = ((-(-count // 256),), (256,)), (np.int32(count), np.float32(radius), np.int32(side))

    def frame():
        counts.fill(0)
        tally(*shape, (P, *grid, counts, ranks))
        starts = counts.cumsum(dtype="int32")
        place(*shape, (P, *grid, starts, ranks, placed))
        search(*shape, (placed, *grid, starts, out))
        cupy.cuda.get_current_stream().synchronize()

    return frame, out.get


def nearest(P, radius):
    return _with_grid(P, radius, "nearest")


def within(P, radius):
    return _with_grid(P, radius, "within")


def unordered(P, radius):
    return _with_grid(P, radius, "unordered")
