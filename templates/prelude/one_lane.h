// One element at a time: a CUDA thread, or the debug loop.
typedef float FloatLanes;
typedef int IntLanes;
typedef unsigned WordLanes;
typedef bool MaskLanes;

namespace lanes {

#if defined(__CUDACC__)
VOPGEN_PRIMITIVE float fma(float a, float b, float c) { return __fmaf_rn(a, b, c); }
VOPGEN_PRIMITIVE float sqrt(float x) { return __fsqrt_rn(x); }
VOPGEN_PRIMITIVE float abs(float x) { return fabsf(x); }
VOPGEN_PRIMITIVE float floor(float x) { return floorf(x); }
VOPGEN_PRIMITIVE float ceil(float x) { return ceilf(x); }
VOPGEN_PRIMITIVE float trunc(float x) { return truncf(x); }
VOPGEN_PRIMITIVE float round_even(float x) { return rintf(x); }
VOPGEN_PRIMITIVE int to_int(float x) { return __float2int_rz(x); }
VOPGEN_PRIMITIVE int float_bits(float x) { return __float_as_int(x); }
VOPGEN_PRIMITIVE float bits_to_float(int x) { return __int_as_float(x); }
VOPGEN_PRIMITIVE int atomic_add(int* place, int amount) { return atomicAdd(place, amount); }
VOPGEN_PRIMITIVE int unchanging(const int* place) { return __ldg(place); }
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
VOPGEN_PRIMITIVE bool chosen(bool mask) { return mask; }
VOPGEN_PRIMITIVE bool invert(bool mask) { return !mask; }
VOPGEN_PRIMITIVE int numbers() { return 0; }
template <class T> VOPGEN_PRIMITIVE T get(T value, int) { return value; }
VOPGEN_PRIMITIVE void set(int& value, int, int lane) { value = lane; }
VOPGEN_PRIMITIVE int load(const int* from) { return *from; }
VOPGEN_PRIMITIVE void store(int* to, int value) { *to = value; }
VOPGEN_PRIMITIVE int gather(const int* from, int at) { return unchanging(from + at); }
typedef int Places;
VOPGEN_PRIMITIVE void load_packed(const int* from, int at, float* parts) {
#if defined(__CUDA_ARCH__)
    const float4 vector = __ldg(reinterpret_cast<const float4*>(from) + at);
#else
    struct Packed { float x, y, z, w; };
    const Packed vector = reinterpret_cast<const Packed*>(from)[at];
#endif
    parts[0] = vector.x, parts[1] = vector.y, parts[2] = vector.z;
}
VOPGEN_PRIMITIVE void load_pair(const int* from, int at, float* a, float* b) { load_packed(from, at, a), load_packed(from + 4, at, b); }
VOPGEN_PRIMITIVE int read(const volatile int* from, int at, bool mask) { return mask ? from[at] : 0; }
VOPGEN_PRIMITIVE void write(int* to, int at, int value, bool mask) { if (mask) to[at] = value; }
VOPGEN_PRIMITIVE int add_each(int* to, int at, int amount, bool mask) { return mask ? atomic_add(to + at, amount) : 0; }

}  // namespace lanes
