// The peers' kernels, in one text for CUDA and for OpenMP, so that a machine with no GPU can check both.
// Each takes a count and the time. `Rows` hold each component in a row of its own, which suits streaming, and `Packed`
// holds a vector in 16 bytes, which suits reading by index. hosts.py launches them, and defines the names in capitals.
#if defined(__CUDACC__)
#define KERNEL(name, ...) extern "C" __global__ void name(const int n, const float time, __VA_ARGS__)
#define FUNCTION __device__ __forceinline__
#define EACH(i, ...) if (const int i = blockIdx.x * 256 + threadIdx.x; i < n)
#define EACH_APART EACH
#define EACH_ADDING EACH
#define EACH_VOXEL EACH(i) if (const int x = i % side, y = i / side % side, z = i / (side * side); true)
#define UNROLLED _Pragma("unroll")
#define SHORT_STEP(at) ++at
template <class T> FUNCTION T add(T* to, T amount) { return atomicAdd(to, amount); }
FUNCTION float cosine(float x) { return cosf(x); }
FUNCTION float inverse_root(float x) { return rsqrtf(x); }
#else
#include <math.h>
#include <omp.h>
#define KERNEL(name, ...) extern "C" void name(const int n, const float time, __VA_ARGS__)
#define FUNCTION inline __attribute__((always_inline))
#define PRAGMA(text) _Pragma(#text)
#define THREADED(fewest, ...) PRAGMA(omp parallel for default(firstprivate) if(THREADS >= fewest) __VA_ARGS__)
// GCC vectorises fewer loops under `omp simd`, which keeps structs in memory.
#define EACH(i, ...)                                                                      \
    THREADED(2, __VA_ARGS__) for (int block = 0; block < n; block += 1024)                \
        if (const int end = min(block + 1024, n); true) PRAGMA(GCC ivdep) for (int i = block; i < end; ++i)
#define EACH_APART(i) THREADED(2, schedule(guided)) for (int i = 0; i < n; ++i)
#define EACH_ADDING(i) THREADED(8) for (int i = 0; i < n; ++i)
#define EACH_VOXEL                                                                                       \
    THREADED(2) for (int row = 0; row < side * side; ++row)                                              \
        if (const int y = row % side, z = row / side; true) PRAGMA(GCC ivdep) for (int x = 0; x < side; ++x) \
            if (const int i = row * side + x; true)
#define UNROLLED _Pragma("GCC unroll 32")
#define SHORT_STEP(at) ({ asm("" : "+r"(++at)); })  // in a loop that is not to be vectorised, as a short one
template <class T> FUNCTION T add(T* to, T amount) {  // with few threads, one alone is faster than atomics
    T before;
    if (THREADS >= 8) {
#pragma omp atomic capture
        { before = *to; *to += amount; }
    } else before = *to, *to += amount;
    return before;
}
FUNCTION float cosine(float x) { return sinf(x + 1.57079633f); }  // GCC does not vectorise a sine and a cosine together
FUNCTION float inverse_root(float x) { return 1 / sqrtf(x); }
FUNCTION int min(int a, int b) { return a < b ? a : b; }
FUNCTION int max(int a, int b) { return a > b ? a : b; }
#endif

struct V { float x, y, z; };
struct alignas(16) Packed { float x, y, z, w; };
typedef float* __restrict__ Rows;
typedef int* __restrict__ Ints;
typedef Packed* __restrict__ Pack;
FUNCTION V operator+(V a, V b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
FUNCTION V operator-(V a, V b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
FUNCTION V operator*(V a, float b) { return {a.x * b, a.y * b, a.z * b}; }
FUNCTION float dot(V a, V b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
FUNCTION V cross(V a, V b) { return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; }
FUNCTION float length(V a) { return sqrtf(dot(a, a)); }
FUNCTION V unit(V a) { return a * inverse_root(dot(a, a) + 1e-30f); }
FUNCTION float clamp(float x, float low, float high) { return fminf(fmaxf(x, low), high); }
FUNCTION float frac(float x) { return x - floorf(x); }
template <class T> FUNCTION T mix(T a, T b, float t) { return a + (b - a) * t; }
FUNCTION V get(const float* rows, int n, int i) { return {rows[i], rows[n + i], rows[2 * n + i]}; }
FUNCTION void put(float* rows, int n, int i, V a) { rows[i] = a.x, rows[n + i] = a.y, rows[2 * n + i] = a.z; }
FUNCTION V get(const Packed* all, int i) { const Packed a = all[i]; return {a.x, a.y, a.z}; }
FUNCTION void put(Packed* all, int i, V a, float w = 0) { all[i] = {a.x, a.y, a.z, w}; }
FUNCTION float get(const float* all, int i) { return all[i]; }

// Houdini's rand.
FUNCTION unsigned wang(unsigned key) {
    key += ~(key << 16), key ^= key >> 5, key += key << 3, key ^= key >> 13, key += ~(key << 9);
    return key ^ key >> 17;
}
FUNCTION unsigned seeded(int number) { union { float real; unsigned bits; } seed{float(number)}; return wang(wang(seed.bits)); }
FUNCTION float draw(unsigned& state) { return int((state = state * 1664525 + 1013904223) & 0x7fffff) * 0x1p-23f; }

// ---- Each point alone.

struct Sample { float value; V slope; };
FUNCTION Sample corner(unsigned key, unsigned channel, V offset) {
    const unsigned bits = key * key * channel;
    const V gradient{float(int(bits)), float(int(bits << 7)), float(int(bits << 14))};
    return {dot(gradient, offset), gradient};
}
template <int axis> FUNCTION Sample across(unsigned key, unsigned channel, V p, V offset) {
    const unsigned origins[] = ORIGINS, strides[] = STRIDES;
    const float x = axis == 0 ? p.x : axis == 1 ? p.y : p.z, cell = floorf(x), t = x - cell;
    const unsigned low = (int(cell) + origins[axis]) * strides[axis];
    Sample ends[2];
    UNROLLED for (int end = 0; end < 2; ++end) {
        (axis == 0 ? offset.x : axis == 1 ? offset.y : offset.z) = t - end;
        const unsigned here = key ^ (low + end * strides[axis]);
        if constexpr (axis == 0) ends[end] = corner(here, channel, offset);
        else ends[end] = across<axis - 1>(here, channel, p, offset);
    }
    const float fade = t * t * t * (t * (t * 6 - 15) + 10), hump = t * (t - 1);
    Sample both{mix(ends[0].value, ends[1].value, fade), mix(ends[0].slope, ends[1].slope, fade)};
    (axis == 0 ? both.slope.x : axis == 1 ? both.slope.y : both.slope.z) += (ends[1].value - ends[0].value) * (hump * hump * 30);
    return both;
}
FUNCTION V curl(V p) {
    const unsigned channels[] = CHANNELS;
    const V a = across<2>(0, channels[0], p, {}).slope, b = across<2>(0, channels[1], p, {}).slope, c = across<2>(0, channels[2], p, {}).slope;
    return {c.y - b.z, a.z - c.x, b.x - a.y};
}

KERNEL(advect, Rows P, Rows v) {
    EACH(i) {
        const V speed = get(v, n, i) + V GRAVITY * DT;
        put(v, n, i, speed), put(P, n, i, get(P, n, i) + speed * DT);
    }
}
KERNEL(smoke, Rows P, Rows v) {
    EACH(i) {
        V p = get(P, n, i), speed = get(v, n, i);
        UNROLLED for (int step = 0; step < SUBSTEPS; ++step) {
            speed = mix(speed, (curl(p) + curl(p * 2)) * (0.5f * CURL_SIZE) + V WIND, DT / SUBSTEPS);
            p = p + speed * (DT / SUBSTEPS);
        }
        put(P, n, i, p), put(v, n, i, speed);
    }
}
KERNEL(displace, Rows P, Rows rest, Rows N) {
    EACH(i) {
        float total = 0;
        UNROLLED for (int octave = 0; octave < OCTAVES; ++octave)
            total += across<2>(0, 1, get(rest, n, i) * float(1 << octave), {}).value / (1 << octave);
        put(P, n, i, get(P, n, i) + get(N, n, i) * (total * (AMPLITUDE * NOISE_SIZE)));
    }
}
KERNEL(divergent, Rows P, Ints turns) {
    EACH_APART(i) {
        const float cx = P[i], cy = P[n + i];
        float x = 0, y = 0;
        int turn = 0;
        for (; turn < TURNS && x * x + y * y < 4; ++turn) {
            const float next = x * x - y * y + cx;
            y = 2 * x * y + cy, x = next;
        }
        turns[i] += turn;
    }
}
KERNEL(wrangle, Rows P, Rows Cd) {
    EACH(i) {
        const V p = get(P, n, i);
        const float r = length(p), angle = atan2f(p.z, p.x) + sinf(3 * r - time) * expf(-0.5f * r);
        put(Cd, n, i, {cosine(angle) * powf(r + 1, 0.7f), logf(r + 1), sinf(angle)});
    }
}
KERNEL(colours, Rows P, Rows pscale, Rows Cd) {
    EACH(i) {
        const V p = get(P, n, i);
        unsigned state = seeded(i);
        const float d = length(p), hue = frac(p.y * 0.3f + time) * 6, value = 0.5f + 0.5f * draw(state);
        const V pure{clamp(fabsf(hue - 3) - 1, 0, 1), clamp(2 - fabsf(hue - 2), 0, 1), clamp(2 - fabsf(hue - 4), 0, 1)};
        const float t = clamp((d - 0.2f) / 1.3f, 0, 1);
        put(Cd, n, i, mix(V{1, 1, 1}, pure, 0.3f + 0.35f * fminf(d, 2)) * value);
        pscale[i] = 0.1f * t * t * (3 - 2 * t);
    }
}
KERNEL(ramp, Rows P, Rows Cd, Rows keys) {  // each key is a position, a value and the slope after it
    const V centre{sinf(time), 0, 0};
    EACH(i) {
        const float x = fminf(length(get(P, n, i) - centre) * 0.5f, 1);
        float mask = 0;
        UNROLLED for (int key = 0; key < 12; key += 3) {
            const float here = keys[key + 1] + (x - keys[key]) * keys[key + 2];
            mask = x >= keys[key] ? here : mask;
        }
        put(Cd, n, i, mix(V{0.1f, 0.2f, 0.9f}, V{1, 0.6f, 0.1f}, mask));
    }
}
KERNEL(orient, Rows P, Rows v, Rows q, Rows up) {
    EACH(i) {
        const V to = unit(get(v, n, i));
        const float scale = inverse_root(2 + 2 * to.z + 1e-30f), half = 0.5f * (time + P[i]), s = sinf(half), c = cosine(half);
        const float ax = -to.y * scale, ay = to.x * scale, aw = (1 + to.z) * scale, w = aw * c;
        const V axis{ax * c + ay * s, ay * c - ax * s, aw * s}, twice = cross(axis, {0, 2, 0});
        put(q, n, i, axis), q[3 * n + i] = w;
        put(up, n, i, V{0, 1, 0} + twice * w + cross(axis, twice));
    }
}
KERNEL(twist, Rows P, Rows moved) {
    EACH(i) {
        const V p = get(P, n, i), axis = unit({1, 4, 2});
        const float angle = p.y * 2 + time, c = cosine(angle);
        put(moved, n, i, p * c + cross(axis, p) * sinf(angle) + axis * (dot(axis, p) * (1 - c)));
    }
}
KERNEL(orbit, Rows P, Rows v, Rows moved) {
    const V sun{2, sinf(time), 0};
    EACH(i) {
        V p = get(P, n, i), speed = get(v, n, i);
        UNROLLED for (int step = 0; step < 16; ++step) {
            const V to = sun - p;
            speed = speed + to * (inverse_root(dot(to, to)) * 0.02f / (dot(to, to) + 0.1f));
            p = p + speed * (inverse_root(fmaxf(dot(speed, speed), 1)) * 0.02f);
        }
        put(moved, n, i, p);
    }
}
KERNEL(fractal, Rows P, Ints turns) {
    const float power = 8 + 0.01f * sinf(time);
    EACH_APART(i) {
        const V p = get(P, n, i);
        V z = p;
        int turn = 0;
        for (float r; turn < 10 && (r = length(z)) <= 2; ++turn) {
            const float theta = acosf(clamp(z.z / r, -1, 1)) * power, phi = atan2f(z.y, z.x) * power;
            z = V{sinf(theta) * cosf(phi), sinf(theta) * sinf(phi), cosf(theta)} * powf(r, power) + p;
        }
        turns[i] = turn;
    }
}
KERNEL(pairs, Rows P, Rows force) {
    const float soft = 0.02f + 0.01f * sinf(time);
    const auto pull = [&](V to) {
        const float inverse = inverse_root(dot(to, to) + soft);
        return to * (inverse * inverse * inverse);
    };
#if defined(__CUDACC__)
    __shared__ Packed tile[256];
    const int i = blockIdx.x * 256 + threadIdx.x;
    const V p = get(P, n, min(i, n - 1));
    V total{};
    for (int first = 0; first < n; first += 256) {
        __syncthreads();
        put(tile, threadIdx.x, get(P, n, min(first + int(threadIdx.x), n - 1)));
        __syncthreads();
        const int count = min(256, n - first);
#pragma unroll 8
        for (int other = 0; other < count; ++other) total = total + pull(get(tile, other) - p);
    }
    if (i < n) put(force, n, i, total * (1.0f / n));
#else
    EACH_APART(i) {
        const V p = get(P, n, i);
        V total{};
        for (int other = 0; other < n; ++other) total = total + pull(get(P, n, other) - p);
        put(force, n, i, total * (1.0f / n));
    }
#endif
}
KERNEL(median, Rows P, Rows middle) {  // an insertion sort with no branches, which stays in registers
    EACH(i) {
        float a = 2, b = 2, c = 2, d = 2, e = 2;
        UNROLLED for (int k = 0; k < 9; ++k) {
            const float x = frac(P[i] * (k + 1) + P[n + i] * (9 - k) + time);
            e = fminf(e, fmaxf(d, x)), d = fminf(d, fmaxf(c, x)), c = fminf(c, fmaxf(b, x)), b = fminf(b, fmaxf(a, x)), a = fminf(a, x);
        }
        middle[i] = e;
    }
}
FUNCTION V drifted(const float* P, const float* v, int n, int i, float sine) { return get(P, n, i) + get(v, n, i) * (0.02f * sine); }
KERNEL(drift, Rows P, Rows v, Rows moved, Rows box) {  // the box is its high corner and then its low one, negated
    const float sine = sinf(time);
    float a = 0, b = 0, c = 0, d = 0, e = 0, f = 0;
    EACH(i, reduction(max: a, b, c, d, e, f)) {
        const V p = drifted(P, v, n, i, sine);
        put(moved, n, i, p);
        a = fmaxf(a, p.x), b = fmaxf(b, p.y), c = fmaxf(c, p.z), d = fmaxf(d, -p.x), e = fmaxf(e, -p.y), f = fmaxf(f, -p.z);
    }
    const float most[] = {a, b, c, d, e, f};
    UNROLLED for (int at = 0; at < 6; ++at) {
#if defined(__CUDACC__)
        int bits = __float_as_int(most[at]);  // which is not negative, so it orders as the float does
        for (int step = 16; step; step /= 2) bits = max(bits, __shfl_xor_sync(~0u, bits, step));
        if (threadIdx.x % 32 == 0 && bits > __float_as_int(box[at])) atomicMax(reinterpret_cast<int*>(box) + at, bits);
#else
        box[at] = most[at];
#endif
    }
}
KERNEL(boxed, Rows P, Rows box, Rows Cd) {
    const V low{-box[3], -box[4], -box[5]}, size = V{box[0], box[1], box[2]} - low;
    EACH(i) {
        const V p = get(P, n, i) - low;
        put(Cd, n, i, {p.x / size.x, p.y / size.y, p.z / size.z});
    }
}
KERNEL(lookup, Rows P, Pack v, Ints target, Rows moved) {
    const float sine = sinf(time);
    EACH_APART(i) put(moved, n, i, mix(get(P, n, i), get(v, target[i]), sine));
}

FUNCTION float across_row(const float* row, int n, int i) { return (i < n - 1 ? row[i + 1] : row[i]) - (i ? row[i - 1] : row[i]); }
KERNEL(tangents, Rows P, Rows curveu, Rows N) {
    const float lift = 0.01f * cosf(time);
    EACH(i) {
        put(N, n, i, unit({across_row(P, n, i), across_row(P + n, n, i) + lift, across_row(P + 2 * n, n, i)}));
        curveu[i] = i / float(n - 1);
    }
}
FUNCTION void live(int side, const int* now, int* next, int y, int left, int x, int right) {
    const int *own = now + y * side, *a = now + (y ? y - 1 : side - 1) * side, *b = now + (y < side - 1 ? y + 1 : 0) * side;
    const int all = a[left] + a[x] + a[right] + own[left] + own[x] + own[right] + b[left] + b[x] + b[right];
    next[y * side + x] = (all == 3) | ((all == 4) & own[x]);
}
KERNEL(life, int side, Ints now, Ints next) {
#if defined(__CUDACC__)
    EACH(i) if (const int x = i % side; true) live(side, now, next, i / side, x ? x - 1 : side - 1, x, x < side - 1 ? x + 1 : 0);
#else
    THREADED(2) for (int y = 0; y < side; ++y) {
        PRAGMA(GCC ivdep) for (int x = 1; x < side - 1; ++x) live(side, now, next, y, x - 1, x, x + 1);
        live(side, now, next, y, side - 1, 0, 1), live(side, now, next, y, side - 2, side - 1, 0);
    }
#endif
}
KERNEL(match, Rows P, Pack v, int last, Ints table, Rows moved) {  // a hash table of ids and points, probed in a line
    const float sine = sinf(time);
    EACH_APART(i) {
        unsigned at = 3u * i * 0x9E3779B1u >> 7 & last;
        while (table[2 * at] != 3 * i && table[2 * at + 1] >= 0) at = (at + 1) & last;
        put(moved, n, i, get(P, n, i) + (table[2 * at + 1] < 0 ? V{} : get(v, table[2 * at + 1])) * sine);
    }
}

// ---- Meshes. Element i's list runs from starts[i] to starts[i + 1].

#define LISTED(other) for (int at = starts[i], end = starts[i + 1]; at < end; SHORT_STEP(at)) if (const int other = lists[at]; true)
#define SHARE (1.0f / (starts[i + 1] - starts[i]))
KERNEL(blur, Ints starts, Ints lists, Pack P, Pack next) {
    EACH_APART(i) {
        V total{};
        LISTED(other) total = total + get(P, other);
        put(next, i, mix(get(P, i), total * SHARE, 0.5f));
    }
}
KERNEL(curvature, Ints starts, Ints lists, Pack P, Rows bend) {
    const V up = unit({0.1f * sinf(time), 1, 0});
    EACH_APART(i) {
        const V p = get(P, i);
        float total = 0;
        LISTED(other) total += acosf(clamp(dot(unit(get(P, other) - p), up), -1, 1));
        bend[i] = total * SHARE;
    }
}
KERNEL(faces, Ints starts, Ints lists, Pack P, Rows facing) {
    const V light{sinf(time), 2, 0};
    EACH_APART(i) {
        V centre{};
        LISTED(corner) centre = centre + get(P, corner);
        const V a = get(P, lists[starts[i]]), b = get(P, lists[starts[i] + 1]), c = get(P, lists[starts[i] + 2]);
        facing[i] = dot(unit(cross(c - a, b - a)), unit(light - centre * SHARE));
    }
}
KERNEL(uvs, Ints points, Ints owners, Pack P, Rows uv) {
    EACH_APART(i) {
        const V p = get(P, points[i]);
        put(uv, n, i, {p.x + time, p.z * 2, float(owners[i] & 3)});
    }
}
KERNEL(measure, Ints starts, Ints lists, Pack P, Rows area) {
    EACH_APART(i) {
        const V a = get(P, lists[starts[i]]);
        area[i] = length(cross(get(P, lists[starts[i] + 1]) - a, get(P, lists[starts[i] + 2]) - a)) * (1 + time) / 2;
    }
}
KERNEL(share, Ints starts, Ints lists, Rows area, Rows mass) {
    EACH_APART(i) {
        float total = 0;
        LISTED(face) total += area[face];
        mass[i] = total / 3;
    }
}
KERNEL(highest, Ints starts, Ints lists, Pack P, Rows middle) {
    const V up{0.1f * sinf(time), 1, 0};
    EACH_APART(i) {
        float rises[32];
        int count = 0;
        LISTED(other) if (const float rise = dot(get(P, other) - get(P, i), up); rise > 0) {
            int to = count++;
            for (; to && rises[to - 1] > rise; --to) rises[to] = rises[to - 1];
            rises[to] = rise;
        }
        middle[i] = count ? rises[count / 2] : 0;
    }
}
KERNEL(inertia, Ints starts, Ints lists, Pack P, Rows flat) {
    EACH_APART(i) {
        V a{1 + time, 0, 0}, b{0, 1 + time, 0}, c{0, 0, 1 + time};
        LISTED(other) {
            const V to = (get(P, other) - get(P, i)) * sqrtf(n);
            a = a + to * to.x, b = b + to * to.y, c = c + to * to.z;
        }
        put(flat, n, i, cross(c, a) * (1 / dot(b, cross(c, a))));
    }
}
struct alignas(8) Chemicals { float a, b; };
KERNEL(reaction, Ints starts, Ints lists, Chemicals* __restrict__ now, Chemicals* __restrict__ next) {
    EACH_APART(i) {
        float a = 0, b = 0;
        LISTED(other) {
            const Chemicals there = now[other];
            a += there.a, b += there.b;
        }
        const Chemicals own = now[i];
        const float made = own.a * own.b * own.b;
        next[i] = {own.a + 0.9f * (a * SHARE - own.a) - made + 0.055f * (1 - own.a), own.b + 0.45f * (b * SHARE - own.b) + made - 0.117f * own.b};
    }
}
KERNEL(predict, Pack rest, Pack P, Pack last) {  // the velocity is what the last frame left between P and `last`
    EACH_APART(i) {
        const V p = get(P, i), moved = p + (p - get(last, i)) + V GRAVITY * (DT * DT);
        put(last, i, p), put(P, i, rest[i].x > 0.01f ? moved : p);
    }
}
KERNEL(cloth, Ints starts, Ints lists, Pack rest, Pack P, Pack next) {
    EACH_APART(i) {
        const V p = get(P, i), home = get(rest, i);
        V move{};
        LISTED(other) {
            const V to = get(P, other) - p;
            move = move + to * (1 - length(get(rest, other) - home) * inverse_root(dot(to, to)));
        }
        put(next, i, home.x > 0.01f ? p + move * SHARE : p);
    }
}

// ---- Neighbours, from points that are sorted by counting into a grid whose cells are as wide as the radius.
// Cells are numbered modulo a power of two, so no bounds are needed. A point's w is its number.

struct Cells { float radius; int row, layer, last; };
FUNCTION int cell_of(const Cells& cells, V p) {
    const V at = p * (1 / cells.radius);
    return (int(floorf(at.z)) * cells.layer + int(floorf(at.y)) * cells.row + int(floorf(at.x))) & cells.last;
}
#define GRID float radius, int row, int layer, int last, Ints starts, Pack placed
#define CELLS Cells{radius, row, layer, last}
// The three cells of a row lie together, unless their numbers wrap.
#define WITHIN(p, other, squared)                                                                              \
    for (int line = 0, own = cell_of(CELLS, p); line < 9; ++line)                                              \
        for (int cell = (own + (line / 3 - 1) * layer + (line % 3 - 1) * row - 1) & last, left = 3, run; left; \
             left -= run, cell = 0)                                                                            \
            for (int other = starts[cell], end = starts[cell + (run = min(left, last + 1 - cell))]; other < end; ++other) \
                if (const float squared = dot(get(placed, other) - p, get(placed, other) - p); squared <= radius * radius)
KERNEL(drift_packed, Rows P, Rows v, Pack moved) {
    const float sine = sinf(time);
    EACH(i) put(moved, i, drifted(P, v, n, i, sine));
}
KERNEL(tally, GRID, Pack P, Ints ranks) { EACH_ADDING(i) ranks[i] = add(starts + 1 + cell_of(CELLS, get(P, i)), 1); }
KERNEL(place, GRID, Pack P, Ints ranks) { EACH_APART(i) put(placed, starts[cell_of(CELLS, get(P, i))] + ranks[i], get(P, i), i); }
template <int most> struct Nearest {
    float away[most];
    int found[most];
    FUNCTION void clear() { UNROLLED for (int k = 0; k < most; ++k) away[k] = 1e30f, found[k] = -1; }
    FUNCTION void consider(float squared, int other) {
        if (squared >= away[most - 1]) return;
        UNROLLED for (int k = most - 1; k >= 0; --k) {
            const bool passes = k && squared < away[max(k - 1, 0)], beats = squared < away[k];
            found[k] = passes ? found[max(k - 1, 0)] : beats ? other : found[k];
            away[k] = passes ? away[max(k - 1, 0)] : beats ? squared : away[k];
        }
    }
};
KERNEL(within_radius, GRID, Rows density) {
    EACH_APART(i) {
        const V p = get(placed, i);
        float total = 0;
        WITHIN(p, other, squared) total += 1 - sqrtf(squared) / radius;
        density[int(placed[i].w)] = total;
    }
}
KERNEL(within_radius_in_order, GRID, Rows density) {
    EACH_APART(i) {
        const V p = get(placed, i);
        float aways[96], total = 0;
        int count = 0;
        WITHIN(p, other, squared) if (count < 96) aways[count++] = squared;
        for (int k = 1; k < count; ++k) {
            const float moved = aways[k];
            int to = k;
            for (; to && aways[to - 1] > moved; --to) aways[to] = aways[to - 1];
            aways[to] = moved;
        }
        for (int k = 0; k < count; SHORT_STEP(k)) total += 1 - sqrtf(aways[k]) / radius;
        density[int(placed[i].w)] = total;
    }
}
KERNEL(pciterate, GRID, Pack v, Pack push) {
    EACH_APART(i) {
        const V p = get(placed, i);
        Nearest<8> best;
        best.clear();
        WITHIN(p, other, squared) best.consider(squared, other);
        V total{};
        UNROLLED for (int k = 0; k < 8; ++k) if (best.found[k] >= 0) total = total + get(v, int(placed[best.found[k]].w)) * (radius - sqrtf(best.away[k]));
        put(push, int(placed[i].w), total);
    }
}
KERNEL(pcfilter, GRID, Pack v, Pack mean) {
    EACH_APART(i) {
        const V p = get(placed, i);
        Nearest<8> best;
        best.clear();
        WITHIN(p, other, squared) best.consider(squared, other);
        float farthest = 1e-30f, weights = 0;
        V total{};
        UNROLLED for (int k = 0; k < 8; ++k) if (best.found[k] >= 0) farthest = fmaxf(farthest, best.away[k]);
        UNROLLED for (int k = 0; k < 8; ++k) if (best.found[k] >= 0) {
            const float share = sqrtf(best.away[k] / farthest) / 1.1f, weight = 1 - share * share * (3 - 2 * share);
            total = total + get(v, int(placed[best.found[k]].w)) * weight, weights += weight;
        }
        put(mean, int(placed[i].w), total * (1 / weights));
    }
}
KERNEL(nearpoint, GRID, Rows P, Pack v, Rows Cd) {
    const float shift = 0.02f * sinf(time);
    EACH_APART(i) {
        const V p{P[2 * n + i] + shift, P[i] + shift, P[n + i] + shift};
        Nearest<1> best;
        best.clear();
        WITHIN(p, other, squared) best.consider(squared, other);
        put(Cd, n, i, best.found[0] < 0 ? V{} : get(v, int(placed[best.found[0]].w)));
    }
}
KERNEL(flock, GRID, Pack P, Pack v, Pack next_v) {
    EACH_APART(i) {
        const V p = get(placed, i);
        Nearest<16> best;
        best.clear();
        WITHIN(p, other, squared) best.consider(squared, other);
        V centre{}, heading{}, apart{};
        float count = 0;
        UNROLLED for (int k = 0; k < 16; ++k) if (best.found[k] >= 0) {
            const V there = get(placed, best.found[k]);
            centre = centre + there, heading = heading + get(v, int(placed[best.found[k]].w)), ++count;
            apart = apart + unit(p - there) * (1 - sqrtf(best.away[k]) / radius);
        }
        const int own = placed[i].w;
        const V speed = unit(get(v, own) + (centre * (1 / count) - p) * (0.1f / radius) + heading * (0.2f / count) + apart * 0.1f);
        const V moved = p + speed * (0.2f * radius);
        put(next_v, own, speed), put(P, own, {clamp(moved.x, -1, 1), clamp(moved.y, -1, 1), clamp(moved.z, -1, 1)});
    }
}
KERNEL(relax, GRID, Ints before, Ints after, Pack P, Pack next) {
    EACH_APART(i) {
        const V p = get(placed, i);
        const int own = placed[i].w;
        V push{};
        WITHIN(p, other, squared) push = push + unit(p - get(placed, other)) * (1 - sqrtf(squared) / radius);
        put(next, own, p + push * 0.3f + ((get(P, before[own]) + get(P, after[own])) * 0.5f - p) * 0.2f);
    }
}
KERNEL(choose_edges, Ints after, Pack P, Ints splits) {
    const int frame = int(time / DT + 1.5f);
    EACH_APART(i) splits[i + 1] = (i + frame) % 16 == 0 && length(get(P, i) - get(P, after[i])) > 0.5f;
}
KERNEL(split_edges, Ints before, Ints after, Pack P, Ints splits) {
    EACH_APART(i) if (splits[i + 1] > splits[i]) {
        const int middle = n + splits[i], end = after[i];
        put(P, middle, (get(P, i) + get(P, end)) * 0.5f);
        before[middle] = i, after[middle] = end, before[end] = middle, after[i] = middle;
    }
}

// ---- Surfaces, in a balanced binary tree. Node k has the children 2k and 2k + 1, and two corners in `boxes`.

#define TREE int leaves, int each, Pack boxes, Pack triangles
// Visits the nearer child first, by `measure`, which is at least `best` for a box that cannot matter.
template <class Measure, class Visit> FUNCTION void walk(TREE, const float& best, Measure measure, Visit visit) {
    int nodes[24], top = 0;
    float aways[24];
    for (int node = 1;;) {
        if (node < leaves) {
            const float a = measure(get(boxes, 4 * node), get(boxes, 4 * node + 1)), b = measure(get(boxes, 4 * node + 2), get(boxes, 4 * node + 3));
            node = 2 * node + (b < a);
            if (fmaxf(a, b) < best) nodes[top] = node ^ 1, aways[top++] = fmaxf(a, b);
            if (fminf(a, b) < best) continue;
        } else {
            for (int at = 3 * each * (node - leaves), end = at + 3 * each; at < end; at += 3)
                visit(get(triangles, at), get(triangles, at + 1), get(triangles, at + 2));
        }
        do if (!top--) return;
        while (aways[top] >= best);
        node = nodes[top];
    }
}
FUNCTION V on_triangle(V p, V a, V ab, V ac) {  // by the regions of Ericson's Real-Time Collision Detection
    const float d1 = dot(ab, p - a), d2 = dot(ac, p - a), d3 = d1 - dot(ab, ab), d4 = d2 - dot(ab, ac);
    const float d5 = d1 - dot(ab, ac), d6 = d2 - dot(ac, ac);
    const float va = d3 * d6 - d5 * d4, vb = d5 * d2 - d1 * d6, vc = d1 * d4 - d3 * d2;
    if (d1 <= 0 && d2 <= 0) return a;
    if (d3 >= 0 && d4 <= d3) return a + ab;
    if (d6 >= 0 && d5 <= d6) return a + ac;
    if (vc <= 0 && d1 >= 0 && d3 <= 0) return a + ab * (d1 / (d1 - d3));
    if (vb <= 0 && d2 >= 0 && d6 <= 0) return a + ac * (d2 / (d2 - d6));
    if (va <= 0 && d4 >= d3 && d5 >= d6) return a + mix(ab, ac, (d4 - d3) / (d4 - d3 + d5 - d6));
    return a + (ab * vb + ac * vc) * (1 / (va + vb + vc));
}
KERNEL(xyzdist, TREE, Rows P, Rows moved, Rows distance) {
    const float shift = 0.02f * sinf(time);
    EACH_APART(i) {
        const V p = get(P, n, i) + V{shift, shift, shift};
        float best = 1e30f;
        V place{};
        const auto measure = [&](V low, V high) {
            const V gap = p - V{clamp(p.x, low.x, high.x), clamp(p.y, low.y, high.y), clamp(p.z, low.z, high.z)};
            return dot(gap, gap);
        };
        walk(leaves, each, boxes, triangles, best, measure, [&](V a, V ab, V ac) {
            const V here = on_triangle(p, a, ab, ac);
            if (dot(here - p, here - p) < best) best = dot(here - p, here - p), place = here;
        });
        put(moved, n, i, place), distance[i] = sqrtf(best);
    }
}
KERNEL(intersect, TREE, Rows P, Rows moved) {
    const V ray{0.1f * sinf(time) + 1e-20f, -2, 0.1f}, inverse{1 / ray.x, 1 / ray.y, 1 / ray.z};
    EACH_APART(i) {
        const V p = get(P, n, i);
        float best = 1;
        const auto measure = [&](V low, V high) {
            const V a{(low.x - p.x) * inverse.x, (low.y - p.y) * inverse.y, (low.z - p.z) * inverse.z};
            const V b{(high.x - p.x) * inverse.x, (high.y - p.y) * inverse.y, (high.z - p.z) * inverse.z};
            const float enters = fmaxf(fmaxf(fminf(a.x, b.x), fminf(a.y, b.y)), fmaxf(fminf(a.z, b.z), 0));
            return enters <= fminf(fminf(fmaxf(a.x, b.x), fmaxf(a.y, b.y)), fmaxf(a.z, b.z)) ? enters : 2.0f;
        };
        walk(leaves, each, boxes, triangles, best, measure, [&](V a, V ab, V ac) {  // after Moller and Trumbore
            const V h = cross(ray, ac), q = cross(p - a, ab);
            const float scale = 1 / dot(ab, h), s = dot(p - a, h) * scale, t = dot(ray, q) * scale, away = dot(ac, q) * scale;
            if (s >= 0 && t >= 0 && s + t <= 1 && away >= 0 && away < best) best = away;
        });
        put(moved, n, i, best < 1 ? p + ray * best : p);
    }
}
KERNEL(primuvconvert, Rows P, int count, Rows lengths, Pack curve, Rows moved) {
    EACH_APART(i) {
        const float wanted = frac(P[i] + 0.1f * time) * lengths[count - 1];
        int edge = 0;
        for (int left = count - 1; left > 1; left -= left / 2) edge += lengths[edge + left / 2] <= wanted ? left / 2 : 0;
        const float share = (wanted - lengths[edge]) / fmaxf(lengths[edge + 1] - lengths[edge], 1e-30f);
        put(moved, n, i, mix(get(curve, edge), get(curve, edge + 1), share));
    }
}

// ---- Volumes, which span -1..1 unless they are given a `half`, and streak beyond.

FUNCTION V centre_of(int side, int x, int y, int z, float half = 1) { return V{x + 0.5f, y + 0.5f, z + 0.5f} * (2 * half / side) - V{half, half, half}; }
template <class T> FUNCTION auto sample(const T* values, int side, V p, float half = 1) {
    const float scale = side / (2 * half), shift = side * 0.5f - 0.5f, top = side - 1;
    const V at{clamp(p.x * scale + shift, 0, top), clamp(p.y * scale + shift, 0, top), clamp(p.z * scale + shift, 0, top)};
    const int x = min(int(at.x), side - 2), y = min(int(at.y), side - 2), z = min(int(at.z), side - 2), first = (z * side + y) * side + x;
    const auto line = [&](int from) { return mix(get(values, from), get(values, from + 1), at.x - x); };
    const auto face = [&](int from) { return mix(line(from), line(from + side), at.y - y); };
    return mix(face(first), face(first + side * side), at.z - z);
}
FUNCTION void push_out(const float* surface, int side, V& p, V& speed) {
    const float depth = sample(surface, side, p), step = 2.0f / side;
    if (depth >= 0) return;
    const auto rise = [&](V by) { return sample(surface, side, p + by) - sample(surface, side, p - by); };
    const V out = unit({rise({step, 0, 0}), rise({0, step, 0}), rise({0, 0, step})});
    p = p - out * depth, speed = speed - out * (1.5f * fminf(dot(speed, out), 0));
}
// The neighbours of voxel i on each axis.
#define LEFT(values) (x ? values[i - 1] : values[i])
#define RIGHT(values) (x < side - 1 ? values[i + 1] : values[i])
#define BELOW(values) values[i - (y ? side : 0)]
#define ABOVE(values) values[i + (y < side - 1 ? side : 0)]
#define FRONT(values) values[i - (z ? side * side : 0)]
#define BACK(values) values[i + (z < side - 1 ? side * side : 0)]
KERNEL(swirl, int side, Pack air) {
    const float sway = 0.5f * sinf(time);
    EACH_VOXEL {
        const V p = centre_of(side, x, y, z, HALF) - V{sway, 0, 0};
        put(air, i, V{-4 * p.z, sway, 4 * p.x} * (1 / (p.x * p.x + p.z * p.z + 1)));
    }
}
KERNEL(tornado, int side, Pack air, Rows P) {
    EACH_APART(i) {
        const V p = get(P, n, i);
        put(P, n, i, p + sample(air, side, p + sample(air, side, p, HALF) * (0.5f * DT), HALF) * DT);
    }
}
KERNEL(jacobi, int side, Rows source, Rows now, Rows next) {
    EACH_VOXEL next[i] = (LEFT(now) + RIGHT(now) + BELOW(now) + ABOVE(now) + FRONT(now) + BACK(now) - source[i]) * (1.0f / 6);
}
KERNEL(collide, int side, Rows surface, Rows P, Rows v, Rows moved, Rows next_v) {
    const float sine = sinf(time);
    EACH_APART(i) {
        V p = drifted(P, v, n, i, sine), speed = get(v, n, i);
        push_out(surface, side, p, speed);
        put(moved, n, i, p), put(next_v, n, i, speed);
    }
}
KERNEL(march, int side, Rows surface, Rows P, Rows result) {
    const V ray = unit({0.3f * sinf(time), -1, 0.2f});
    EACH_APART(i) {
        float gone = 0;
        for (int step = 0; step < 32; ++step) {
            const float gap = sample(surface, side, get(P, n, i) + ray * gone);
            if (gap < 0.001f || gone > 2) break;
            gone += gap;
        }
        result[i] = gone;
    }
}
KERNEL(soften, int side, Rows now, Rows next) {
    EACH_VOXEL {
        float total = 0;
        UNROLLED for (int line = 0; line < 9; ++line) {
            const float* const shifted = now + (max(min(z + line / 3 - 1, side - 1), 0) - z) * side * side + (max(min(y + line % 3 - 1, side - 1), 0) - y) * side;
            total += LEFT(shifted) + shifted[i] + RIGHT(shifted);
        }
        next[i] = total * (1.0f / 27);
    }
}
KERNEL(smear, int side, int reach, Rows density, Rows next) {
    const auto row_at = [=](int y, int z) { return density + (max(min(z, side - 1), 0) * side + max(min(y, side - 1), 0)) * side; };
#if defined(__CUDACC__)
    EACH_VOXEL {
        float total = 0;
        for (int c = -reach; c <= reach; ++c) for (int b = -reach; b <= reach; ++b) for (int a = -reach; a <= reach; ++a)
            total += row_at(y + b, z + c)[max(min(x + a, side - 1), 0)];
        next[i] = total * (1 + time);
    }
#else
    THREADED(2) for (int row = 0; row < side * side; ++row) {
        float totals[1024], line[1024];  // the line is a row, with its ends drawn out
        for (int x = 0; x < side; ++x) totals[x] = 0;
        for (int c = -reach; c <= reach; ++c) for (int b = -reach; b <= reach; ++b) {
            const float* const from = row_at(row % side + b, row / side + c);
            for (int x = 0; x < side; ++x) line[x + reach] = from[x];
            for (int x = 0; x < reach; SHORT_STEP(x)) line[x] = from[0], line[side + reach + x] = from[side - 1];
            for (int a = 0; a <= 2 * reach; ++a) for (int x = 0; x < side; ++x) totals[x] += line[x + a];
        }
        for (int x = 0; x < side; ++x) next[row * side + x] = totals[x] * (1 + time);
    }
#endif
}
KERNEL(slope, int side, Rows now, Rows steepness) {
    EACH_VOXEL steepness[i] = length({RIGHT(now) - LEFT(now), ABOVE(now) - BELOW(now), BACK(now) - FRONT(now)}) * (side * 0.25f * (1 + time));
}
KERNEL(backtrace, int side, Rows vel, Rows now, Rows next) {
    EACH_VOXEL next[i] = sample(now, side, centre_of(side, x, y, z) - get(vel, n, i) * DT);
}
KERNEL(blobs, int side, Rows density, Rows next) {
    V balls[6];
    UNROLLED for (int k = 0; k < 6; ++k) balls[k] = V{sinf(time + k), cosf(2.0f * k), sinf(3.0f * k)} * 0.6f;
    EACH_VOXEL {
        float d = density[i];
        UNROLLED for (int k = 0; k < 6; ++k) {
            const float ball = length(centre_of(side, x, y, z) - balls[k]) - 0.2f, h = clamp(0.5f + 5 * (ball - d), 0, 1);
            d = mix(ball, d, h) - 0.1f * h * (1 - h);
        }
        next[i] = d;
    }
}
KERNEL(feed, int side, Rows density, Rows vel, Pack both) {
    EACH_VOXEL {
        const float fed = density[i] + fmaxf(0, 1 - 4 * length(centre_of(side, x, y, z) - V{0, -0.6f, 0}));
        put(both, i, get(vel, n, i) + V{0, fed * DT, 0}, fed);
    }
}
FUNCTION Packed mix(Packed a, Packed b, float t) { return {mix(a.x, b.x, t), mix(a.y, b.y, t), mix(a.z, b.z, t), mix(a.w, b.w, t)}; }
struct Whole { Packed all; };
FUNCTION Packed get(const Whole* values, int i) { return values[i].all; }
KERNEL(carry, int side, Rows density, Rows vel, Pack both) {
    EACH_VOXEL {
        const Packed found = sample(reinterpret_cast<const Whole*>(both), side, centre_of(side, x, y, z) - get(both, i) * DT);
        put(vel, n, i, {found.x, found.y, found.z}), density[i] = found.w;
    }
}
KERNEL(diverge, int side, Rows vel, Rows source) {
    const float *up = vel + n, *along = vel + 2 * n;
    EACH_VOXEL source[i] = 0.5f * (RIGHT(vel) - LEFT(vel) + ABOVE(up) - BELOW(up) + BACK(along) - FRONT(along));
}
KERNEL(project, int side, Rows vel, Rows now) {
    EACH_VOXEL put(vel, n, i, get(vel, n, i) - V{RIGHT(now) - LEFT(now), ABOVE(now) - BELOW(now), BACK(now) - FRONT(now)} * 0.5f);
}

// ---- Edits. To remove points in order, each CHUNK of them is counted, the counts are added up, and each is moved.

KERNEL(deposit, Rows P, Ints target, Rows mass) { EACH_ADDING(i) add(mass + target[i], P[i] + time); }
KERNEL(count_kept, int count, Rows test, float limit, Ints starts) {
    EACH_APART(chunk) {
        int kept = 0;
        for (int i = chunk * CHUNK, end = min(i + CHUNK, count); i < end; ++i) kept += test[i] <= limit;
        starts[chunk + 1] = kept;
    }
}
KERNEL(move_kept, int count, Rows test, float limit, Ints starts, int rows, int stride, Rows from, Rows to) {
    EACH_APART(chunk) {
        int kept[CHUNK], found = 0;
        for (int i = chunk * CHUNK, end = min(i + CHUNK, count); i < end; ++i) kept[found] = i, found += test[i] <= limit;
        const int first = starts[chunk];
        for (int row = 0; row < rows; ++row)
            for (int k = 0; k < found; ++k) to[row * stride + first + k] = from[row * stride + kept[k]];
    }
}
KERNEL(hairs, Rows P, Rows v, Rows all_P, Rows all_v, Ints offsets, Ints vertices) {
    const float reach = 0.1f + 0.02f * sinf(time);
    EACH(i) {
        const V p = get(P, n, i), speed = get(v, n, i);
        put(all_P, 2 * n, i, p), put(all_P, 2 * n, n + i, p + speed * reach);
        put(all_v, 2 * n, i, speed), put(all_v, 2 * n, n + i, V{});
        offsets[i + 1] = 2 * i + 2, vertices[2 * i] = i, vertices[2 * i + 1] = n + i;
    }
}
KERNEL(sparks, int side, Rows surface, int alive, int first_id, int stride, Rows all) {  // P, v, and minus the frames left
    EACH_APART(i) {
        V p = get(all, stride, i), speed = get(all + 3 * stride, stride, i);
        if (const int id = first_id + i - alive; i >= alive) {
            unsigned state = seeded(id);
            const float x = draw(state), y = draw(state), z = draw(state);
            p = {x - 0.5f, 0.7f, z - 0.5f}, speed = V WIND * y, all[6 * stride + i] = -(12 + id % 24);
        }
        speed = speed + V GRAVITY * DT, p = p + speed * DT;
        push_out(surface, side, p, speed);
        if (p.y < -0.9f) p.y = -0.9f, speed = {speed.x * 0.8f, speed.y * -0.5f, speed.z * 0.8f};
        put(all, stride, i, p), put(all + 3 * stride, stride, i, speed), all[6 * stride + i] += 1;
    }
}

#if !defined(__CUDACC__)
KERNEL(running_sum, Ints values) { for (int i = 0, total = 0; i < n; ++i) values[i] = total += values[i]; }
KERNEL(lorenz, Rows P, Ints vertices) {
    V p{1, 1, 1 + sinf(time)};
    for (int i = 0; i < n; ++i) {
        p = p + V{10 * (p.y - p.x), p.x * (14 - p.z) - p.y, p.x * p.y - 2.5f * p.z} * 0.0001f;
        put(P, n, i, p), vertices[i] = i;
    }
}
KERNEL(total_in_order, Rows P, Rows mean) {
    const V centre{sinf(time), 0, 0};
    float sum = 0;
    for (int i = 0; i < n; SHORT_STEP(i)) sum += length(get(P, n, i) - centre);
    mean[0] = sum / n;
}
KERNEL(peak, Rows P, Ints who) {
    const float lean = sinf(time);
    float top = -1e9f;
    for (int i = 0; i < n; ++i) if (const float height = P[n + i] + P[i] * lean; height > top) top = height, who[0] = i;
}
KERNEL(total, Rows P, Rows mean) {
    const V centre{sinf(time), 0, 0};
    float sum = 0;
    EACH(i, reduction(+: sum)) sum += length(get(P, n, i) - centre);
    mean[0] = sum / n;
}
#endif
