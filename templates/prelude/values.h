// The types of the generic code. Each holds one value for every lane, and each operation has one result on every
// target: see vopgen/ir/ops.py.

// A literal converts only to its own kind, so that min(1.0f, x) and min(1, i) each find one overload.
template <class A, class B> struct Same {};
template <class A> struct Same<A, A> { typedef void Yes; };

// A value fills one register or several, which hide each other's latency. This does a statement for each, as `r`.
#define VOPGEN_IN_REGISTER(number, ...) { constexpr int r = number; __VA_ARGS__; }
#undef VOPGEN_EACH_REGISTER
#if VOPGEN_LANES <= VOPGEN_WIDTH
#define VOPGEN_EACH_REGISTER(...) VOPGEN_IN_REGISTER(0, __VA_ARGS__)
#elif VOPGEN_LANES == 2 * VOPGEN_WIDTH
#define VOPGEN_EACH_REGISTER(...) VOPGEN_IN_REGISTER(0, __VA_ARGS__) VOPGEN_IN_REGISTER(1, __VA_ARGS__)
#else
#define VOPGEN_EACH_REGISTER(...) \
    VOPGEN_IN_REGISTER(0, __VA_ARGS__) VOPGEN_IN_REGISTER(1, __VA_ARGS__) VOPGEN_IN_REGISTER(2, __VA_ARGS__) VOPGEN_IN_REGISTER(3, __VA_ARGS__)
#endif
#define VOPGEN_GIVES(T, ...) { T made; VOPGEN_EACH_REGISTER(made.raw[r] = __VA_ARGS__) return made; }
constexpr int REGISTERS = VOPGEN_LANES / lanes::WIDTH;

#define VOPGEN_LANE_TYPE(Name, Literal, spread)                                       \
    struct Name {                                                                     \
        Name##Lanes raw[REGISTERS];                                                   \
        Name() = default;                                                             \
        template <class T, class = typename Same<T, Literal>::Yes>                    \
        VOPGEN_PRIMITIVE Name(T x) { VOPGEN_EACH_REGISTER(raw[r] = spread) }          \
    }
#if VOPGEN_LANES == 1
VOPGEN_LANE_TYPE(Float, float, x);
VOPGEN_LANE_TYPE(Mask, bool, x);
#else
VOPGEN_LANE_TYPE(Float, float, x - FloatLanes{});
VOPGEN_LANE_TYPE(Mask, bool, MaskLanes{} - int(x));
#endif
VOPGEN_LANE_TYPE(Int, int, x - IntLanes{});
#undef VOPGEN_LANE_TYPE
typedef Int String;

#define VOPGEN_INFIX(T, symbol) VOPGEN_PRIMITIVE T operator symbol(T a, T b) VOPGEN_GIVES(T, a.raw[r] symbol b.raw[r])
#define VOPGEN_WRAPPING(symbol) \
    VOPGEN_PRIMITIVE Int operator symbol(Int a, Int b) VOPGEN_GIVES(Int, IntLanes(WordLanes(a.raw[r]) symbol WordLanes(b.raw[r])))
#define VOPGEN_CALL(Result, Operand, name) VOPGEN_PRIMITIVE Result name(Operand x) VOPGEN_GIVES(Result, lanes::name(x.raw[r]))
#define VOPGEN_COMPARED(T, symbol, name) \
    VOPGEN_PRIMITIVE Mask operator symbol(T a, T b) VOPGEN_GIVES(Mask, lanes::name(a.raw[r], b.raw[r]))
#define VOPGEN_ORDERED(T, result)                                                                                 \
    VOPGEN_COMPARED(T, ==, equal) VOPGEN_COMPARED(T, !=, not_equal)                                               \
    VOPGEN_COMPARED(T, <, less) VOPGEN_COMPARED(T, <=, less_equal)                                                \
    VOPGEN_PRIMITIVE T select(Mask mask, T a, T b) VOPGEN_GIVES(T, result(lanes::select(mask.raw[r], a.raw[r], b.raw[r]))) \
    VOPGEN_PRIMITIVE T min(T a, T b) VOPGEN_GIVES(T, result(lanes::min(a.raw[r], b.raw[r])))                      \
    VOPGEN_PRIMITIVE T max(T a, T b) VOPGEN_GIVES(T, result(lanes::max(a.raw[r], b.raw[r])))

namespace lanes {
template <class T> VOPGEN_PRIMITIVE T min(T a, T b) { return disguised(b) < a ? b : a; }
template <class T> VOPGEN_PRIMITIVE T max(T a, T b) { return disguised(b) > a ? b : a; }
#if VOPGEN_LANES > 1 && defined(__AVX512F__) && !defined(__clang__)
VOPGEN_PRIMITIVE FloatLanes min(FloatLanes a, FloatLanes b) { return __builtin_ia32_minps512_mask(b, a, a, -1, 4); }
VOPGEN_PRIMITIVE FloatLanes max(FloatLanes a, FloatLanes b) { return __builtin_ia32_maxps512_mask(b, a, a, -1, 4); }
#endif
}  // namespace lanes

// From sm_90 on, NVIDIA's assembler (13.0, for one) joins a clamp of ints with a comparison that follows, and gets
// that wrong. It does not join them across an instruction that changes nothing.
VOPGEN_PRIMITIVE IntLanes set_apart(IntLanes x) {
#if defined(__CUDA_ARCH__)
    asm("prmt.b32 %0, %0, 0, 0x3210;" : "+r"(x));  // not lop3, on which it crashes, nor shf, which it drops
#endif
    return x;
}

VOPGEN_INFIX(Mask, &) VOPGEN_INFIX(Mask, |) VOPGEN_INFIX(Mask, ^)
VOPGEN_PRIMITIVE Mask operator~(Mask mask) VOPGEN_GIVES(Mask, lanes::invert(mask.raw[r]))
VOPGEN_PRIMITIVE Mask operator==(Mask a, Mask b) { return ~(a ^ b); }
VOPGEN_PRIMITIVE Mask operator!=(Mask a, Mask b) { return a ^ b; }
VOPGEN_PRIMITIVE Mask select(Mask mask, Mask a, Mask b) { return (mask & a) | (~mask & b); }
VOPGEN_PRIMITIVE bool any(Mask mask) {
    MaskLanes all{};
    VOPGEN_EACH_REGISTER(all |= mask.raw[r])
    return lanes::any(all);
}
// A bit for each lane.
VOPGEN_PRIMITIVE unsigned long long bits_set(Mask mask) {
    unsigned long long all = 0;
    VOPGEN_EACH_REGISTER(all |= static_cast<unsigned long long>(lanes::bits(mask.raw[r])) << r * lanes::WIDTH)
    return all;
}
// For a value that is known to be the same in every lane.
VOPGEN_PRIMITIVE bool shared(Mask mask) { return lanes::first(mask.raw[0]); }
VOPGEN_PRIMITIVE int shared(Int x) { return lanes::first(x.raw[0]); }
VOPGEN_PRIMITIVE Int lane_numbers() VOPGEN_GIVES(Int, lanes::numbers() + r * lanes::WIDTH)

constexpr int BITS = 32;
VOPGEN_PRIMITIVE Int plain_quotient(Int a, Int b) VOPGEN_GIVES(Int, lanes::quotient(a.raw[r], b.raw[r]))
{% include "prelude/arithmetic.h" %}

template <int divisor> VOPGEN_PRIMITIVE Int divide_by(Int a) VOPGEN_GIVES(Int, a.raw[r] / divisor)

// Ints by one divisor. Floats give a small quotient to within a quarter. Adding 2^23 rounds it, and leaves it in the low bits.
VOPGEN_PRIMITIVE Int divide_all(Int a, Int b) {
#if defined(__CUDACC__) || (VOPGEN_LANES > 1 && defined(VOPGEN_HAS_FMA))
    const Float shifted = fma(to_float(a), lanes::reciprocal(float(shared(b))), 0x1p23f);
    const Int nearest = float_bits(shifted) - 0x4b000000;
#if defined(__CUDACC__)
    const bool is_small = unsigned(shared(a)) < unsigned(shared(max(min(b, 2048), 0))) << 20;
#else
    const bool is_small = !any(((a | b) < 0) | ~(shifted < 0x1.2p23f));
#endif
    if (__builtin_expect(is_small, 1)) return nearest + ((a - nearest * b) >> 31);
#endif
    return a / b;
}
// The same of ints that follow one another from lane to lane, and so mostly have two quotients between them.
VOPGEN_PRIMITIVE Int divide_along(Int a, Int b) {
    const int first = shared(a), divisor = shared(b);
    if (VOPGEN_LANES == 1 || divisor < VOPGEN_LANES || unsigned(first) > 0x7fffff00u) return divide_all(a, b);
    const int quotient = unsigned(first) / unsigned(divisor), left = divisor - unsigned(first) % unsigned(divisor);
    return select(lane_numbers() < left, quotient, quotient + 1);
}

VOPGEN_PRIMITIVE Float infinity() { return bits_to_float(0x7f800000); }
VOPGEN_PRIMITIVE Float not_a_number() { return bits_to_float(0x7fc00000); }

// A GPU divides and takes roots by refining an estimate, with a test and a branch each time, and a slow path for 0 over
// anything. These are the same steps with no branch, and one reciprocal for a vector. Their results are exact as long as
// `is_right`, which says that no step could leave the normal range.
struct Hasty {
    bool is_right = true;
#if defined(__CUDACC__)
    template <int... I> VOPGEN_PRIMITIVE Floats<I...> divide(Floats<I...> a, Float divisor) {
        const float b = divisor.raw[0], rough = lanes::reciprocal(b), inverse = __fmaf_rn(rough, __fmaf_rn(-b, rough, 1), rough);
        float size = b;
        VOPGEN_UNROLLED for (Float& part : a.c) {
            const float x = part.raw[0], guess = x * inverse;
            part = __fmaf_rn(-inverse, __fmaf_rn(b, guess, -x), guess);
            size += fabsf(x), is_right &= 2 * unsigned(__float_as_int(x)) - 1 >= 67u << 24;  // 0, or above 2^-60
        }
        is_right &= (b >= 0x1p-60f) & (size < 0x1p60f);
        return a;
    }
    VOPGEN_PRIMITIVE Float divide(Float a, Float b) {
        return divide(Floats<0>{bits_to_float(float_bits(a) ^ (float_bits(b) & ~0x7fffffff))}, abs(b))[0];
    }
    VOPGEN_PRIMITIVE Float root(Float given) {
        const float x = given.raw[0];
        is_right &= (x >= 0x1p-100f) & (x <= 0x1p127f);
#if defined(__CUDA_ARCH__)
        float inverse;
        asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x));
        const float guess = x * inverse;
        return __fmaf_rn(__fmaf_rn(-guess, guess, x), inverse * 0.5f, guess);
#else
        return is_right ? sqrt(given) : not_a_number();
#endif
    }
    // Neither is right for 0, so VEX's guards are not needed.
    template <class T> VOPGEN_PRIMITIVE T guarded(Mask, T quotient) { return quotient; }
    VOPGEN_PRIMITIVE Float clamped_root(Float x, Float) { return root(x); }
#else
    template <class T> VOPGEN_PRIMITIVE T guarded(Mask by_zero, T quotient) { return select(by_zero, T{}, quotient); }
    VOPGEN_PRIMITIVE Float clamped_root(Float x, Float zero) { return sqrt(max(x, zero)); }
    template <class T> VOPGEN_PRIMITIVE T divide(T a, Float b) { return a / b; }
    VOPGEN_PRIMITIVE Float root(Float x) { return sqrt(x); }
#endif
};
#if defined(__CUDACC__)
template <bool is_guarded, int... I> VOPGEN_PRIMITIVE Floats<I...> divided(Floats<I...> a, Float b) {
    Hasty hasty;
    const Floats<I...> quotient = hasty.divide(a, b);
    if (__builtin_expect(hasty.is_right, 1)) return quotient;
    if (b.raw[0] == 0) return is_guarded ? Floats<I...>{} : a * Float(lanes::reciprocal(b.raw[0]));
    return { {(a.c[I] / b)...} };
}
VOPGEN_PRIMITIVE Vector operator/(Vector a, Float b) { return divided<false>(a, b); }
VOPGEN_PRIMITIVE Vector4 operator/(Vector4 a, Float b) { return divided<false>(a, b); }
template <class T> VOPGEN_PRIMITIVE T divide_or_zero(T a, Float b) { return divided<true>(a, b); }
#else
template <class T> VOPGEN_PRIMITIVE T divide_or_zero(T a, Float b) { return select(b == 0.0f, T{}, a / b); }
#endif

// What is worked out from a counter that all lanes share is worked out once, in scalar registers.
#if VOPGEN_LANES == 1
VOPGEN_PRIMITIVE Int once(Int x) { return x; }
VOPGEN_PRIMITIVE Mask once(Mask x) { return x; }
#else
struct OneInt { int n; VOPGEN_PRIMITIVE explicit operator Int() const { return n; } };
struct OneMask { bool n; VOPGEN_PRIMITIVE explicit operator Mask() const { return n; } };
VOPGEN_PRIMITIVE OneInt once(int x) { return {x}; }
VOPGEN_PRIMITIVE OneInt once(Int x) { return {shared(x)}; }
VOPGEN_PRIMITIVE OneMask once(bool x) { return {x}; }
VOPGEN_PRIMITIVE OneMask once(Mask x) { return {shared(x)}; }
#define VOPGEN_ONCE(Result, T, name, ...) VOPGEN_PRIMITIVE Result name(T a, T b) { return {__VA_ARGS__}; }
VOPGEN_ONCE(OneInt, OneInt, operator+, int(unsigned(a.n) + unsigned(b.n)))
VOPGEN_ONCE(OneInt, OneInt, operator-, int(unsigned(a.n) - unsigned(b.n)))
VOPGEN_ONCE(OneInt, OneInt, operator*, int(unsigned(a.n) * unsigned(b.n)))
VOPGEN_ONCE(OneInt, OneInt, min, b.n < a.n ? b.n : a.n) VOPGEN_ONCE(OneInt, OneInt, max, b.n > a.n ? b.n : a.n)
VOPGEN_ONCE(OneMask, OneInt, operator<, a.n < b.n) VOPGEN_ONCE(OneMask, OneInt, operator<=, a.n <= b.n)
VOPGEN_ONCE(OneMask, OneInt, operator==, a.n == b.n) VOPGEN_ONCE(OneMask, OneInt, operator!=, a.n != b.n)
VOPGEN_ONCE(OneMask, OneMask, operator&, a.n && b.n) VOPGEN_ONCE(OneMask, OneMask, operator|, a.n || b.n)
#undef VOPGEN_ONCE
VOPGEN_PRIMITIVE OneInt operator-(OneInt x) { return once(0) - x; }
VOPGEN_PRIMITIVE OneInt select(OneMask mask, OneInt a, OneInt b) { return mask.n ? a : b; }
#endif

// A loop's counter that is the same in every lane.
struct Tally {
    int count;
    VOPGEN_PRIMITIVE Int get() const { return count; }
    VOPGEN_PRIMITIVE void step(int by) { count = int(unsigned(count) + unsigned(by)); }
    // The next multiple of a power of two, unless a limit that it is below comes first.
    VOPGEN_PRIMITIVE int next(int multiple, int limit) const { return (count | (multiple - 1)) < limit ? (count | (multiple - 1)) + 1 : limit; }
};

// Which lanes of a loop are running. Clang would carry a Mask from turn to turn in vector registers, not mask ones.
#if VOPGEN_LANES > 1 && defined(VOPGEN_WIDE_BUILTINS) && defined(__AVX512F__)
struct Running {
    typedef bool Bits __attribute__((ext_vector_type(lanes::WIDTH)));
    Bits bits[REGISTERS];
    VOPGEN_PRIMITIVE Running(Mask mask) { VOPGEN_EACH_REGISTER(bits[r] = __builtin_convertvector(mask.raw[r] < 0, Bits)) }
    VOPGEN_PRIMITIVE operator Mask() const VOPGEN_GIVES(Mask, __builtin_convertvector(bits[r], IntLanes) != 0)
};
#else
typedef Mask Running;
#endif

// A single lane that finishes a turn is running, which compilers do not see by themselves.
VOPGEN_PRIMITIVE void go_on(Running& running) { if (VOPGEN_LANES == 1) running = Mask(true); }
// A loop's next value, for the lanes that are still running.
template <class T> VOPGEN_PRIMITIVE T advance(Mask running, T next, T last) {
    return VOPGEN_LANES == 1 ? next : select(running, next, last);
}
