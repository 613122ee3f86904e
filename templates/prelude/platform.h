// What differs between the CUDA and host compilers, and the plain data that every kernel is given.
#ifndef VOPGEN_PLATFORM_H
#define VOPGEN_PLATFORM_H

#if defined(__CUDACC__)
#define VOPGEN_PRIMITIVE __device__ __forceinline__
#define VOPGEN_INLINE __device__ __forceinline__
#define VOPGEN_CALLED __device__ __noinline__ inline
#else
#define VOPGEN_PRIMITIVE inline __attribute__((always_inline, artificial))
#define VOPGEN_CALLED __attribute__((noinline, unused)) static
#if defined(VOPGEN_DEBUG)
#define VOPGEN_INLINE VOPGEN_CALLED
#else
#define VOPGEN_INLINE __attribute__((always_inline, unused)) static inline
#endif
#endif

// Before a loop that usually runs once, one that does something on every fourth turn, one whose turns a processor
// overlaps by itself, and one of a few known turns.
#if defined(__CUDACC__)
#define VOPGEN_ROLLED _Pragma("unroll 1")
#define VOPGEN_FOURFOLD _Pragma("unroll 4")
#define VOPGEN_OVERLAPPED _Pragma("unroll")
#define VOPGEN_UNROLLED _Pragma("unroll")
#else
#define VOPGEN_ROLLED
#define VOPGEN_FOURFOLD
#define VOPGEN_OVERLAPPED
#define VOPGEN_UNROLLED _Pragma("GCC unroll 16")
#endif

// Between reads by index, which branch on wide vectors. Clang searches every path through them for the last write, and
// would never finish with fifty in a row. This counts as a write, and makes no instruction.
#if defined(__clang__) && defined(__AVX2__) && !defined(__CUDACC__)
#define VOPGEN_FENCE asm volatile("")
#else
#define VOPGEN_FENCE
#endif

#if defined(_WIN32)
#define VOPGEN_EXPORT extern "C" __declspec(dllexport)
#else
#define VOPGEN_EXPORT extern "C"
#endif

// Floats in one vector register.
#if defined(__AVX512F__)
#define VOPGEN_WIDTH 16
#elif defined(__AVX2__)
#define VOPGEN_WIDTH 8
#else
#define VOPGEN_WIDTH 4
#endif

#if defined(__clang__) && __clang_major__ >= 18
#define VOPGEN_WIDE_BUILTINS  // that take a vector of any width
#endif

namespace vopgen {

// NVIDIA's compiler turns `x < 0 ? x : 0` into its own minimum, which takes -0 to be less than 0. It does not if it
// cannot tell that the value compared is the one chosen.
#if !defined(__CUDA_ARCH__)
#define disguised(x) (x)  // and not a function, through which GCC would not see a minimum of ints
#else
template <class T> VOPGEN_PRIMITIVE const T& disguised(const T& x) { return x; }
VOPGEN_PRIMITIVE float disguised(float x) {
    asm("" : "+f"(x));
    return x;
}
#endif

template <int... I> struct Numbers { static constexpr int count = sizeof...(I); };
template <int N, int... I> struct Below : Below<N - 1, N - 1, I...> {};
template <int... I> struct Below<0, I...> : Numbers<I...> {};

// What the lanes of a gather read: a word of each row, or two words side by side.
enum Spread { ROWS, PAIRS };

// A buffer of `size` elements. Component c of element i is data[c * stride + i]; at least 64 spare elements follow.
struct Table {
    int* data;
    int size;
    int stride;
};

}  // namespace vopgen

#endif
