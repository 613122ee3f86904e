// One element at a time: a CUDA thread, the debug loop, or a kernel that has only one.
typedef float FloatLanes;
typedef int IntLanes;
typedef unsigned WordLanes;
#if defined(__CUDACC__)
typedef int MaskLanes;  // 0 or 1; NVIDIA's compiler would keep a bool in 16 bits, and convert it at each use
#else
typedef bool MaskLanes;
#endif

namespace lanes {

constexpr int WIDTH = 1;

#if defined(__CUDACC__)
VOPGEN_PRIMITIVE float fma(float a, float b, float c) { return __fmaf_rn(a, b, c); }
VOPGEN_PRIMITIVE float sqrt(float x) { return __fsqrt_rn(x); }
VOPGEN_PRIMITIVE float reciprocal(float x) {  // to one unit in the last place, and with no denormals
#if defined(__CUDA_ARCH__)
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
#else
    return 1 / x;
#endif
}
VOPGEN_PRIMITIVE float abs(float x) { return fabsf(x); }
VOPGEN_PRIMITIVE float floor(float x) { return floorf(x); }
VOPGEN_PRIMITIVE float ceil(float x) { return ceilf(x); }
VOPGEN_PRIMITIVE float trunc(float x) { return truncf(x); }
VOPGEN_PRIMITIVE float round_even(float x) { return rintf(x); }
VOPGEN_PRIMITIVE int to_int(float x) { return __float2int_rz(x); }
VOPGEN_PRIMITIVE int float_bits(float x) { return __float_as_int(x); }
VOPGEN_PRIMITIVE float bits_to_float(int x) { return __int_as_float(x); }
VOPGEN_PRIMITIVE int atomic_add(int* place, int amount) { return atomicAdd(place, amount); }
VOPGEN_PRIMITIVE int unchanging(const int* place) {
#if defined(VOPGEN_TEAM) && defined(__CUDA_ARCH__)  // an earlier task of the same launch may have written it
    int word;
    asm("ld.global.s32 %0, [%1];" : "=r"(word) : "l"(__cvta_generic_to_global(place)));
    return word;
#else
    return __ldg(place);
#endif
}
#else
VOPGEN_PRIMITIVE float fma(float a, float b, float c) { return scalar_fma(a, b, c); }
VOPGEN_PRIMITIVE float sqrt(float x) { return __builtin_sqrtf(x); }
VOPGEN_PRIMITIVE float abs(float x) { return __builtin_fabsf(x); }
VOPGEN_PRIMITIVE float floor(float x) { return __builtin_floorf(x); }
VOPGEN_PRIMITIVE float ceil(float x) { return __builtin_ceilf(x); }
VOPGEN_PRIMITIVE float trunc(float x) { return __builtin_truncf(x); }
VOPGEN_PRIMITIVE float round_even(float x) { return __builtin_rintf(x); }
VOPGEN_PRIMITIVE int to_int(float x) {
    return x != x ? 0 : x >= 2147483648.0f ? 2147483647 : x < -2147483648.0f ? -2147483647 - 1 : int(x);
}
VOPGEN_PRIMITIVE int float_bits(float x) { return __builtin_bit_cast(int, x); }
VOPGEN_PRIMITIVE float bits_to_float(int x) { return __builtin_bit_cast(float, x); }
VOPGEN_PRIMITIVE int atomic_add(int* place, int amount) { return __atomic_fetch_add(place, amount, __ATOMIC_RELAXED); }
VOPGEN_PRIMITIVE int unchanging(const int* place) { return *place; }
#endif

VOPGEN_PRIMITIVE float to_float(int x) { return float(x); }
VOPGEN_PRIMITIVE int quotient(int a, int b) { return a / b; }
VOPGEN_PRIMITIVE bool any(bool mask) { return mask; }
template <class T> VOPGEN_PRIMITIVE T select(bool mask, T a, T b) { return mask ? a : b; }
template <class T> VOPGEN_PRIMITIVE bool equal(T a, T b) { return a == b; }
template <class T> VOPGEN_PRIMITIVE bool not_equal(T a, T b) { return a != b; }
template <class T> VOPGEN_PRIMITIVE bool less(T a, T b) { return disguised(a) < b; }
template <class T> VOPGEN_PRIMITIVE bool less_equal(T a, T b) { return disguised(a) <= b; }
VOPGEN_PRIMITIVE bool invert(bool mask) { return !mask; }
VOPGEN_PRIMITIVE unsigned bits(bool mask) { return mask; }
VOPGEN_PRIMITIVE int numbers() { return 0; }
template <class T> VOPGEN_PRIMITIVE T first(T value) { return value; }
VOPGEN_PRIMITIVE int load(const int* from) { return *from; }
VOPGEN_PRIMITIVE int load(const int* from, bool on) { return on ? unchanging(from) : 0; }
VOPGEN_PRIMITIVE void store(int* to, int value) { *to = value; }
typedef int Places;
VOPGEN_PRIMITIVE void load_interleaved(const int* from, int at, float* parts) {
#if defined(__CUDA_ARCH__)
    const float4 vector = __ldg(reinterpret_cast<const float4*>(from) + at);
#else
    struct Interleaved { float x, y, z, w; };
    const Interleaved vector = reinterpret_cast<const Interleaved*>(from)[at];
#endif
    parts[0] = vector.x, parts[1] = vector.y, parts[2] = vector.z;
}
VOPGEN_PRIMITIVE void load_pair(const int* from, int at, float* a, float* b) { load_interleaved(from, at, a), load_interleaved(from + 4, at, b); }
template <int rows, Spread> VOPGEN_PRIMITIVE void gather(const int* from, long long stride, int, int at, bool on, int* words) {
    VOPGEN_UNROLLED for (int c = 0; c < rows; ++c) words[c] = select(on, unchanging(from + c * stride + select(on, at, 0)), 0);
}
template <int rows> VOPGEN_PRIMITIVE void read(const volatile int* from, long long stride, int at, bool on, int* words) {
    const bool is_own = rows == 1 && !stride;  // see stacks.h
    VOPGEN_UNROLLED for (int c = 0; c < rows; ++c) words[c] = !on ? 0 : is_own ? +const_cast<const int*>(from)[at] : +from[c * stride + at];
}
template <int rows> VOPGEN_PRIMITIVE void write(int* to, long long stride, int at, bool on, const int* words) {
    if (on) VOPGEN_UNROLLED for (int c = 0; c < rows; ++c) to[c * stride + at] = words[c];
}
VOPGEN_PRIMITIVE void add_each(int* to, const int* at, const int* amount, const int* is_on, int* before) {
    if (*is_on) *before = atomic_add(to + *at, *amount);
}

}  // namespace lanes
