// One vector register, through the compilers' vector extensions.
typedef float FloatLanes __attribute__((vector_size(4 * VOPGEN_WIDTH)));
typedef int IntLanes __attribute__((vector_size(4 * VOPGEN_WIDTH)));
typedef unsigned WordLanes __attribute__((vector_size(4 * VOPGEN_WIDTH)));
#if defined(__AVX512F__) && !defined(__clang__)
typedef unsigned short MaskLanes;  // GCC would keep a vector of flags out of the mask registers
#else
typedef IntLanes MaskLanes;
#endif

namespace lanes {

constexpr int WIDTH = VOPGEN_WIDTH;
typedef double DoubleLanes __attribute__((vector_size(8 * WIDTH)));
typedef int LooseLanes __attribute__((vector_size(4 * WIDTH), aligned(4)));

#define VOPGEN_EACH_LANE(Lanes, expression)                 \
    Lanes result;                                           \
    _Pragma("GCC unroll 16")                                \
    for (int i = 0; i < WIDTH; ++i) result[i] = expression; \
    return result

#if defined(VOPGEN_WIDE_BUILTINS)
#define VOPGEN_ROUNDING(name, wide, scalar, mode) \
    VOPGEN_PRIMITIVE FloatLanes name(FloatLanes x) { return __builtin_elementwise_##wide(x); }
VOPGEN_PRIMITIVE FloatLanes sqrt(FloatLanes x) { return __builtin_elementwise_sqrt(x); }
#elif defined(__AVX512F__) && !defined(__clang__)
#define VOPGEN_ROUNDING(name, wide, scalar, mode) \
    VOPGEN_PRIMITIVE FloatLanes name(FloatLanes x) { return __builtin_ia32_rndscaleps_mask(x, 8 + mode, x, -1, 4); }
VOPGEN_PRIMITIVE FloatLanes sqrt(FloatLanes x) { return __builtin_ia32_sqrtps512_mask(x, x, -1, 4); }
#elif defined(__AVX2__) && !defined(__clang__)
#define VOPGEN_ROUNDING(name, wide, scalar, mode) \
    VOPGEN_PRIMITIVE FloatLanes name(FloatLanes x) { return __builtin_ia32_roundps256(x, 8 + mode); }
VOPGEN_PRIMITIVE FloatLanes sqrt(FloatLanes x) { return __builtin_ia32_sqrtps256(x); }
#else
#define VOPGEN_ROUNDING(name, wide, scalar, mode) \
    VOPGEN_PRIMITIVE FloatLanes name(FloatLanes x) { VOPGEN_EACH_LANE(FloatLanes, __builtin_##scalar(x[i])); }
VOPGEN_PRIMITIVE FloatLanes sqrt(FloatLanes x) { VOPGEN_EACH_LANE(FloatLanes, __builtin_sqrtf(x[i])); }
#endif
VOPGEN_ROUNDING(round_even, roundeven, rintf, 0)
VOPGEN_ROUNDING(floor, floor, floorf, 1)
VOPGEN_ROUNDING(ceil, ceil, ceilf, 2)
VOPGEN_ROUNDING(trunc, trunc, truncf, 3)
#undef VOPGEN_ROUNDING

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

// Doubles divide 32-bit ints exactly, and have a vector instruction for it.
VOPGEN_PRIMITIVE IntLanes quotient(IntLanes a, IntLanes b) {
    return __builtin_convertvector(__builtin_convertvector(a, DoubleLanes) / __builtin_convertvector(b, DoubleLanes),
                                   IntLanes);
}

VOPGEN_PRIMITIVE float reciprocal(float x) { return 1 / x; }
VOPGEN_PRIMITIVE FloatLanes abs(FloatLanes x) { return FloatLanes(IntLanes(x) & 2147483647); }
VOPGEN_PRIMITIVE FloatLanes to_float(IntLanes x) { return __builtin_convertvector(x, FloatLanes); }
VOPGEN_PRIMITIVE IntLanes float_bits(FloatLanes x) { return IntLanes(x); }
VOPGEN_PRIMITIVE FloatLanes bits_to_float(IntLanes x) { return FloatLanes(x); }
VOPGEN_PRIMITIVE IntLanes numbers() { VOPGEN_EACH_LANE(IntLanes, i); }
VOPGEN_PRIMITIVE int first(IntLanes value) { return value[0]; }
VOPGEN_PRIMITIVE IntLanes load(const int* from) { return *reinterpret_cast<const LooseLanes*>(from); }
VOPGEN_PRIMITIVE void store(int* to, IntLanes value) { *reinterpret_cast<LooseLanes*>(to) = value; }
VOPGEN_PRIMITIVE int atomic_add(int* place, int amount) { return __atomic_fetch_add(place, amount, __ATOMIC_RELAXED); }
VOPGEN_PRIMITIVE int unchanging(const int* place) { return *place; }

{% include "prelude/masks.h" %}

VOPGEN_PRIMITIVE IntLanes to_int(FloatLanes x) {
    const MaskLanes above = less_equal(2147483648.0f - FloatLanes{}, x), is_number = equal(x, x);
#if defined(__AVX512F__)
    return select(above, 2147483647 - IntLanes{}, __builtin_ia32_cvttps2dq512_mask(x, IntLanes{}, bits(is_number), 4));
#else
    const FloatLanes low = -2147483648.0f - FloatLanes{}, within = select(is_number & invert(above), low > x ? low : x, FloatLanes{});
    return select(above, 2147483647 - IntLanes{}, __builtin_convertvector(within, IntLanes));
#endif
}

{% include "prelude/scattered.h" %}

{% include "prelude/transposing.h" %}
#undef VOPGEN_EACH_LANE

}  // namespace lanes
