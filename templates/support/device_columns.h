// The kernels behind the data-parallel instructions, in what CUDA and OpenCL C have in common. Each takes its pointers
// and then its ints, and runs in blocks of BLOCK threads. vopgen/targets/device_columns.py launches them.
#define ELEMENT (BLOCK_NUMBER * BLOCK + THREAD)
enum { ITEMS = 8, TILE_ITEMS = BLOCK * ITEMS };  // that a thread and a block have, in a scan or a sort

// Where an element has one of its words, if each component is `width` words wide: 1 or 2.
VOPGEN_PRIMITIVE Long word_at(int element, int word, int stride, int width) {
    return ((word >> (width - 1)) * (Long)stride + element) * width + (word & (width - 1));
}

// This and the next do up to four words of each element: those from `first` below `last`, whose values are a to d.
__global__ void device_fill(GLOBAL int* to, int begin, int end, int stride, int width, int first, int last, int a, int b, int c, int d) {
    const int at = begin + ELEMENT, words[4] = {a, b, c, d};
    for (int k = 0; k < 4; ++k) {
        if (at < end && first + k < last) to[word_at(at, first + k, stride, width)] = words[k];
    }
}

__global__ void device_take(const GLOBAL int* from, const GLOBAL unsigned* indices, GLOBAL int* to, int size, int from_stride,
                            int count, int stride, int width, int first, int last, int a, int b, int c, int d) {
    if (ELEMENT >= count) return;
    const unsigned index = indices[ELEMENT];
    int words[4] = {a, b, c, d};
    for (int k = 0; k < 4; ++k) {
        if (index < (unsigned)size && first + k < last) words[k] = from[word_at(index, first + k, from_stride, width)];
    }
    for (int k = 0; k < 4; ++k) {
        if (first + k < last) to[word_at(ELEMENT, first + k, stride, width)] = words[k];
    }
}

VOPGEN_PRIMITIVE void copy_element(const GLOBAL int* from, int source, int from_stride, GLOBAL int* to, int place, int stride,
                                   int width, int words) {
    for (int word = 0; word < words; ++word) to[word_at(place, word, stride, width)] = from[word_at(source, word, from_stride, width)];
}

// Up to four columns, a to d, end to end from `at` on. Each has the place where it ends, counted from there.
__global__ void device_join(GLOBAL int* to, const GLOBAL int* a, const GLOBAL int* b, const GLOBAL int* c, const GLOBAL int* d,
                            int at, int stride, int width, int words, int a_end, int a_stride, int b_end, int b_stride,
                            int c_end, int c_stride, int d_end, int d_stride) {
    const int own = ELEMENT;
#define OF_PART(first, second, third, fourth) (own < a_end ? first : own < b_end ? second : own < c_end ? third : fourth)
    if (own >= d_end) return;
    copy_element(OF_PART(a, b, c, d), own - OF_PART(0, a_end, b_end, c_end), OF_PART(a_stride, b_stride, c_stride, d_stride), to,
                 at + own, stride, width, words);
}

{% include "support/offsets.h" %}

typedef struct ALIGNED Items { unsigned words[ITEMS]; } Items;

// A thread's share of a tile, with zeros past the end. The column's spare elements make it safe to load.
VOPGEN_PRIMITIVE Items items_of(const GLOBAL unsigned* column, int count, unsigned* sum) {
    const int first = ELEMENT * ITEMS;
    Items items = *(const GLOBAL Items*)(column + (first < count ? first : 0));
    *sum = 0;
    for (int i = 0; i < ITEMS; ++i) *sum += items.words[i] = first + i < count ? items.words[i] : 0;
    return items;
}

__global__ void device_sum_tiles(const GLOBAL unsigned* counts, GLOBAL int* sums, int count) {
    SUM_ROOM
    unsigned own;
    int total;
    items_of(counts, count, &own);
    sum_before(own, total);
    if (THREAD == 0) sums[BLOCK_NUMBER] = total;
}

// Unless there is only one tile, `tiles` has the offset of each, and their total has been copied to the end of `offsets`.
__global__ void device_scan(const GLOBAL unsigned* counts, const GLOBAL unsigned* tiles, GLOBAL unsigned* offsets, int count) {
    SUM_ROOM
    const int first = ELEMENT * ITEMS;
    unsigned own, seen = 0;
    int total;
    Items items = items_of(counts, count, &own);
    unsigned sum = sum_before(own, total);
    sum += BLOCK_NUMBER ? tiles[BLOCK_NUMBER] : 0;
    for (int i = 0; i < ITEMS; ++i) {
        const unsigned item = items.words[i];
        items.words[i] = sum, seen |= sum += item;
    }
    if (first + ITEMS <= count) *(GLOBAL Items*)(offsets + first) = items;
    for (int i = 0; i < ITEMS; ++i) {
        if (first + ITEMS > count && first + i < count) offsets[first + i] = items.words[i];
    }
    if (BLOCK_COUNT == 1 && THREAD == 0) offsets[count] = total;
    __syncthreads();
    if (seen >> 31) offsets[count] = ~0u;  // the first sum that is too large for an int has not wrapped yet
}

__global__ void device_count_kept(const GLOBAL int* keep, GLOBAL int* counts, int count) {
    SUM_ROOM
    int total;
    sum_before(ELEMENT < count && keep[ELEMENT], total);
    if (THREAD == 0) counts[BLOCK_NUMBER] = total;
}

// Up to four columns, a to d. One that is not wanted has no words.
#define PLACES(x) const GLOBAL int *x##_from, GLOBAL int *x##_to
#define SHAPE(x) int x##_from_stride, int x##_stride, int x##_width, int x##_words
#define MOVE(x) copy_element(x##_from, ELEMENT, x##_from_stride, x##_to, place, x##_stride, x##_width, x##_words)
__global__ void device_move_kept(const GLOBAL int* keep, const GLOBAL int* offsets, PLACES(a), PLACES(b), PLACES(c), PLACES(d),
                                 int count, SHAPE(a), SHAPE(b), SHAPE(c), SHAPE(d)) {
    SUM_ROOM
    const int kept = ELEMENT < count && keep[ELEMENT];
    int total;
    const int place = offsets[BLOCK_NUMBER] + sum_before(kept, total);
    if (kept) MOVE(a), MOVE(b), MOVE(c), MOVE(d);
}

{% include "support/interleaving.h" %}

__global__ void device_interleave(const GLOBAL int* voxels, GLOBAL int* copy, int stride, int resx, int resy, int resz, int wraps) {
    typedef struct ALIGNED Voxel { int x, y, z, w; } Voxel;
    const int at = ELEMENT;
    if (at >= (resx + 1) * (resy + 1) * (resz + 1)) return;
    voxels += interleaved_row_from(at / (resx + 1), resx, resy, resz, wraps) + interleaved_from(at % (resx + 1), resx, wraps);
    const Voxel voxel = {voxels[0], voxels[stride], voxels[2 * (Long)stride], 0};
    ((GLOBAL Voxel*)copy)[at] = voxel;
}

{% include "support/bounds.h" %}

// Lowers some words of the device's memory to the least that any thread of the block has for each.
#define LOWER_TO(words, own, count)                                  \
    __shared__ int lowest[count];                                    \
    if (THREAD < count) lowest[THREAD] = NO_BOUND;                   \
    __syncthreads();                                                 \
    for (int k = 0; k < count; ++k) atomicMin(lowest + k, own[k]);   \
    __syncthreads();                                                 \
    if (THREAD < count) atomicMin(words + THREAD, lowest[THREAD])

// The box around the points numbered in `chosen`, or all points if it is null, as six keys that start at NO_BOUND.
// Any number of blocks will do.
__global__ void device_bounds(const GLOBAL int* positions, const GLOBAL int* chosen, GLOBAL int* keys, int stride, int count) {
    int own[6] = {NO_BOUND, NO_BOUND, NO_BOUND, NO_BOUND, NO_BOUND, NO_BOUND};
    for (Long i = ELEMENT; i < count; i += BLOCK_COUNT * BLOCK) {
        const Long point = chosen ? chosen[i] : i;
        for (int axis = 0; axis < 3; ++axis) {
            const int bits = positions[axis * (Long)stride + point];
            own[axis] = min(own[axis], low_key(bits)), own[3 + axis] = min(own[3 + axis], high_key(bits));
        }
    }
    LOWER_TO(keys, own, 6);
}
