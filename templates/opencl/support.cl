// The device's own work around the kernels: a trial of its arithmetic, filling, compaction, packing and bounds.
#pragma OPENCL FP_CONTRACT OFF

enum { CHUNK = 128, NO_BOUND = 0x7fffffff };  // CHUNK is as in vopgen/targets/opencl.py

// Replaces each four numbers by the results that vopgen/targets/opencl_devices.py expects.
kernel void trial(global float4* cases) {
    const float4 c = cases[get_global_id(0)];
    cases[get_global_id(0)] = (float4)(c.x * c.y + c.z, fma(c.x, c.y, c.z), c.x / c.y, sqrt(c.x));
}

kernel void fill(global int* words, long first, int count, int word) {
    if (get_global_id(0) < count) words[first + get_global_id(0)] = word;
}

// Sums each chunk. Done again on the sums, and so on, it leaves their total.
kernel void sum_chunks(const global int* values, int count, global int* sums) {
    const long first = (long)get_global_id(0) * CHUNK;
    if (first >= count) return;
    int sum = 0;
    for (long at = first; at < min(first + CHUNK, (long)count); ++at) sum += values[at];
    sums[get_global_id(0)] = sum;
}

// Given the sum before each chunk, that before each value. `before` may be the values themselves.
kernel void sum_before(const global int* values, int count, const global int* chunks, global int* before) {
    const long first = (long)get_global_id(0) * CHUNK;
    if (first >= count) return;
    int sum = count > CHUNK ? chunks[get_global_id(0)] : 0;
    for (long at = first; at < min(first + CHUNK, (long)count); ++at) {
        const int value = values[at];
        before[at] = sum;
        sum += value;
    }
}

kernel void move_kept(const global int* keep, int count, const global int* places, const global int* from, global int* to,
                      int stride, int rows) {
    const size_t at = get_global_id(0);
    if (at >= count || !keep[at]) return;
    for (long row = 0; row < rows; ++row) to[row * stride + places[at]] = from[row * stride + at];
}

// As templates/support/packing.h describes.
kernel void pack(const global int* voxels, int stride, int resx, int resy, int resz, int wraps, global int4* packed) {
    const int at = get_global_id(0);
    if (at >= (resx + 1) * (resy + 1) * (resz + 1)) return;
    const int3 res = (int3)(resx, resy, resz), row = (int3)(at, at / (resx + 1), at / (resx + 1) / (resy + 1)) % (res + 1);
    const int3 voxel = select(row, wraps ? (int3)(0) : res - 1, row == res);
    const global int* from = voxels + (voxel.z * resy + voxel.y) * resx + voxel.x;
    packed[at] = (int4)(from[0], from[stride], from[2L * stride], 0);
}

// As templates/support/bounds.h describes, for the points numbered in `chosen`, or else all.
kernel void bounds(const global int* positions, int stride, const global int* chosen, int chooses, int count, global int* keys) {
    for (int axis = 0; axis < 3; ++axis, positions += stride) {
        int low = NO_BOUND, high = NO_BOUND;
        for (long at = get_global_id(0); at < count; at += get_global_size(0)) {
            const int bits = positions[chooses ? chosen[at] : at], key = bits ^ (bits >> 31 & 0x7fffffff);
            if ((bits & 0x7fffffff) <= 0x7f800000) low = min(low, key), high = min(high, ~key);
        }
        atomic_min(keys + axis, low), atomic_min(keys + 3 + axis, high);
    }
}
