// The GPU's own work around the kernels: filling, compaction and bounds.
{% include "prelude/platform.h" %}

{% include "support/block_sum.h" %}

extern "C" __global__ void vopgen_fill(int* row, int count, int word) {
    const int at = blockIdx.x * BLOCK + threadIdx.x;
    if (at < count) row[at] = word;
}

extern "C" __global__ void vopgen_count_kept(const int* keep, int count, int* counts) {
    const int at = blockIdx.x * BLOCK + threadIdx.x;
    const int kept = __syncthreads_count(at < count && keep[at]);
    if (threadIdx.x == 0) counts[blockIdx.x] = kept;
}

// One block turns counts into offsets, and leaves their total after them.
extern "C" __global__ void vopgen_offsets(int* counts, int blocks) {
    const int share = (blocks + BLOCK - 1) / BLOCK, begin = threadIdx.x * share, end = min(begin + share, blocks);
    int own = 0, total;
    for (int at = begin; at < end; ++at) own += counts[at];
    int offset = sum_before(own, total);
    for (int at = begin; at < end; ++at) {
        const int count = counts[at];
        counts[at] = offset;
        offset += count;
    }
    if (threadIdx.x == 0) counts[blocks] = total;
}

extern "C" __global__ void vopgen_move_kept(
    const int* keep, int count, const int* offsets, const int* from, int* to, int stride, int rows) {
    const int at = blockIdx.x * BLOCK + threadIdx.x;
    const int kept = at < count && keep[at];
    int total;
    const int place = offsets[blockIdx.x] + sum_before(kept, total);
    if (!kept) return;
    for (long long row = 0; row < rows; ++row) to[row * stride + place] = from[row * stride + at];
}

{% include "support/packing.h" %}

extern "C" __global__ void vopgen_pack(const int* voxels, int stride, int resx, int resy, int resz, int wraps, int* packed) {
    struct alignas(16) Voxel { int x, y, z, w; };
    const Packing task{voxels, stride, resx, resy, resz, wraps, packed};
    const int at = blockIdx.x * BLOCK + threadIdx.x;
    if (at >= (resx + 1) * (resy + 1) * (resz + 1)) return;
    const int* from = task.source(at / (resx + 1)) + task.within(at % (resx + 1), resx);
    reinterpret_cast<Voxel*>(packed)[at] = {from[0], from[stride], from[2LL * stride], 0};
}

{% include "support/bounds.h" %}

// The box around the points numbered in `chosen`, or all points if it is null, as six keys that start at NO_BOUND.
extern "C" __global__ void vopgen_bounds(const int* positions, int stride, const int* chosen, int count, int* keys) {
    for (int axis = 0; axis < 3; ++axis, positions += stride) {
        int low = NO_BOUND, high = NO_BOUND;
        for (long long i = blockIdx.x * BLOCK + threadIdx.x; i < count; i += gridDim.x * BLOCK) {
            widen(positions[chosen ? chosen[i] : i], low, high);
        }
        for (int step = 16; step; step /= 2) {
            low = min(low, __shfl_down_sync(WARP, low, step));
            high = min(high, __shfl_down_sync(WARP, high, step));
        }
        if (threadIdx.x % 32 == 0) atomicMin(keys + axis, low), atomicMin(keys + 3 + axis, high);
    }
}
