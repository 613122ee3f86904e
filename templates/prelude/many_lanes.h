// VOPGEN_LANES elements at a time, through the compilers' vector extensions. A mask's lanes are -1 or 0.
typedef float FloatLanes __attribute__((vector_size(4 * VOPGEN_LANES)));
typedef int IntLanes __attribute__((vector_size(4 * VOPGEN_LANES)));
typedef unsigned WordLanes __attribute__((vector_size(4 * VOPGEN_LANES)));
typedef IntLanes MaskLanes;

namespace lanes {

typedef double DoubleLanes __attribute__((vector_size(8 * VOPGEN_LANES)));
typedef int LooseLanes __attribute__((vector_size(4 * VOPGEN_LANES), aligned(4)));

#define VOPGEN_EACH_LANE(Lanes, expression)                        \
    Lanes result;                                                  \
    _Pragma("GCC unroll 64")                                       \
    for (int i = 0; i < VOPGEN_LANES; ++i) result[i] = expression; \
    return result

#if defined(VOPGEN_WIDE_BUILTINS)
typedef bool BitLanes __attribute__((ext_vector_type(VOPGEN_LANES)));
#define VOPGEN_BIT_LANES(mask) __builtin_convertvector((mask) < 0, lanes::BitLanes)
#endif

#if defined(VOPGEN_WIDE_BUILTINS)
#define VOPGEN_UNARY(name, wide, scalar) \
    VOPGEN_PRIMITIVE FloatLanes name(FloatLanes x) { return __builtin_elementwise_##wide(x); }
#else
#define VOPGEN_UNARY(name, wide, scalar) \
    VOPGEN_PRIMITIVE FloatLanes name(FloatLanes x) { VOPGEN_EACH_LANE(FloatLanes, __builtin_##scalar(x[i])); }
#endif
VOPGEN_UNARY(sqrt, sqrt, sqrtf)
VOPGEN_UNARY(floor, floor, floorf)
VOPGEN_UNARY(ceil, ceil, ceilf)
VOPGEN_UNARY(trunc, trunc, truncf)
VOPGEN_UNARY(round_even, roundeven, rintf)
#undef VOPGEN_UNARY

VOPGEN_PRIMITIVE FloatLanes fma(FloatLanes a, FloatLanes b, FloatLanes c) {
#if defined(VOPGEN_WIDE_BUILTINS) && defined(VOPGEN_HAS_FMA)
    return __builtin_elementwise_fma(a, b, c);
#elif defined(__AVX512F__) && !defined(__clang__)
    return __builtin_ia32_vfmaddps512_mask(a, b, c, -1, 4);
#elif defined(__AVX2__) && !defined(__clang__)
    return __builtin_ia32_vfmaddps256(a, b, c);
#else
    VOPGEN_EACH_LANE(FloatLanes, scalar_fma(a[i], b[i], c[i]));
#endif
}

VOPGEN_PRIMITIVE bool any(MaskLanes mask) {
#if defined(VOPGEN_WIDE_BUILTINS)
    return __builtin_reduce_or(VOPGEN_BIT_LANES(mask));
#elif defined(__AVX512F__) && !defined(__clang__)
    return __builtin_ia32_cvtd2mask512(mask);
#elif defined(__AVX2__)
    return __builtin_ia32_movmskps256(FloatLanes(mask));
#else
    int all = 0;
    for (int i = 0; i < VOPGEN_LANES; ++i) all |= mask[i];
    return all;
#endif
}

VOPGEN_PRIMITIVE IntLanes gather(const int* from, IntLanes at) {
#if defined(__clang__) && __has_builtin(__builtin_masked_gather) && defined(__AVX512F__)
    typedef int Places __attribute__((ext_vector_type(VOPGEN_LANES)));
    return IntLanes(__builtin_masked_gather(BitLanes(true), Places(at), from));
#else
    VOPGEN_EACH_LANE(IntLanes, from[unsigned(at[i])]);
#endif
}

{% include "prelude/packed.h" %}

VOPGEN_PRIMITIVE IntLanes to_int(FloatLanes x) {
    const MaskLanes above = x >= 2147483648.0f, below = x < -2147483648.0f;
    const IntLanes within = __builtin_convertvector(FloatLanes(IntLanes(x) & ~(above | below) & (x == x)), IntLanes);
    return within | (above & 2147483647) | (below & (-2147483647 - 1));
}

// Doubles divide 32-bit ints exactly, and have a vector instruction for it.
VOPGEN_PRIMITIVE IntLanes quotient(IntLanes a, IntLanes b) {
    return __builtin_convertvector(__builtin_convertvector(a, DoubleLanes) / __builtin_convertvector(b, DoubleLanes),
                                   IntLanes);
}

VOPGEN_PRIMITIVE FloatLanes abs(FloatLanes x) { return FloatLanes(IntLanes(x) & 2147483647); }
VOPGEN_PRIMITIVE FloatLanes to_float(IntLanes x) { return __builtin_convertvector(x, FloatLanes); }
VOPGEN_PRIMITIVE IntLanes float_bits(FloatLanes x) { return IntLanes(x); }
VOPGEN_PRIMITIVE FloatLanes bits_to_float(IntLanes x) { return FloatLanes(x); }
VOPGEN_PRIMITIVE MaskLanes chosen(MaskLanes mask) { return mask < 0; }
VOPGEN_PRIMITIVE MaskLanes invert(MaskLanes mask) { return ~mask; }
VOPGEN_PRIMITIVE IntLanes numbers() { VOPGEN_EACH_LANE(IntLanes, i); }
VOPGEN_PRIMITIVE int get(IntLanes value, int lane) { return value[lane]; }
VOPGEN_PRIMITIVE void set(IntLanes& value, int lane, int to) { value[lane] = to; }
VOPGEN_PRIMITIVE IntLanes load(const int* from) { return *reinterpret_cast<const LooseLanes*>(from); }
VOPGEN_PRIMITIVE void store(int* to, IntLanes value) { *reinterpret_cast<LooseLanes*>(to) = value; }
VOPGEN_PRIMITIVE int atomic_add(int* place, int amount) { return __atomic_fetch_add(place, amount, __ATOMIC_RELAXED); }
VOPGEN_PRIMITIVE int unchanging(const int* place) { return *place; }
#undef VOPGEN_EACH_LANE

// Masked access. Where it goes lane by lane it is called, since many inlined copies take long to compile.
#if defined(__clang__) && __has_builtin(__builtin_masked_scatter) && defined(__AVX512F__)
typedef int ClangLanes __attribute__((ext_vector_type(VOPGEN_LANES)));
VOPGEN_PRIMITIVE IntLanes read(const int* from, IntLanes at, MaskLanes mask) {
    return IntLanes(__builtin_masked_gather(VOPGEN_BIT_LANES(mask), ClangLanes(at), from, ClangLanes{}));
}
VOPGEN_PRIMITIVE void write(int* to, IntLanes at, IntLanes value, MaskLanes mask) {
    __builtin_masked_scatter(VOPGEN_BIT_LANES(mask), ClangLanes(at), ClangLanes(value), to);
}
#else
VOPGEN_CALLED IntLanes read(const int* from, const IntLanes& at, const MaskLanes& mask) {
    IntLanes value;
    for (int i = 0; i < VOPGEN_LANES; ++i) value[i] = mask[i] ? from[at[i]] : 0;
    return value;
}
VOPGEN_CALLED void write(int* to, const IntLanes& at, const IntLanes& value, const MaskLanes& mask) {
    for (int i = 0; i < VOPGEN_LANES; ++i) if (mask[i]) to[at[i]] = value[i];
}
#endif

// Lanes in a row that add to one place do so together, since threads may be contending for it.
VOPGEN_CALLED IntLanes add_each(int* to, const IntLanes& at, const IntLanes& amount, const MaskLanes& mask) {
    IntLanes before{};
    for (int first = 0, end; first < VOPGEN_LANES; first = end) {
        end = first + 1;
        if (!mask[first]) continue;
        unsigned total = amount[first];
        for (; end < VOPGEN_LANES && (!mask[end] || at[end] == at[first]); ++end) total += amount[end] & mask[end];
        total = atomic_add(to + at[first], int(total));
        for (int i = first; i < end; ++i) {
            before[i] = int(total) & mask[i];
            total += amount[i] & mask[i];
        }
    }
    return before;
}

}  // namespace lanes
