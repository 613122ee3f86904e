// The types of the generic code. Each holds one value for every lane, and each operation has one result on every
// target: see vopgen/ir/ops.py.

// A literal converts only to its own kind, so that min(1.0f, x) and min(1, i) each find one overload.
template <class A, class B> struct Same {};
template <class A> struct Same<A, A> { typedef void Yes; };

#if VOPGEN_LANES == 1
#define VOPGEN_LANE_TYPE(Name, Literal, spread)                                                           \
    struct Name {                                                                                         \
        Name##Lanes raw;                                                                                  \
        Name() = default;                                                                                 \
        template <class T, class = typename Same<T, Literal>::Yes> VOPGEN_PRIMITIVE Name(T x) : raw(x) {} \
    }
#else
#define VOPGEN_LANE_TYPE(Name, Literal, spread)                                                                \
    struct Name {                                                                                              \
        Name##Lanes raw;                                                                                       \
        Name() = default;                                                                                      \
        template <class T, class = typename Same<T, Literal>::Yes> VOPGEN_PRIMITIVE Name(T x) : raw(spread) {} \
        VOPGEN_PRIMITIVE explicit Name(Name##Lanes lanes) : raw(lanes) {}                                      \
    }
#endif
VOPGEN_LANE_TYPE(Float, float, x - FloatLanes{});
VOPGEN_LANE_TYPE(Int, int, x - IntLanes{});
VOPGEN_LANE_TYPE(Mask, bool, MaskLanes{} - int(x));
#undef VOPGEN_LANE_TYPE
typedef Int String;

#define VOPGEN_INFIX(Result, Operand, symbol) \
    VOPGEN_PRIMITIVE Result operator symbol(Operand a, Operand b) { return Result(Result##Lanes(a.raw symbol b.raw)); }
#define VOPGEN_WRAPPING(symbol) \
    VOPGEN_PRIMITIVE Int operator symbol(Int a, Int b) { return Int(IntLanes(WordLanes(a.raw) symbol WordLanes(b.raw))); }
#define VOPGEN_CALL(Result, Operand, name) \
    VOPGEN_PRIMITIVE Result name(Operand x) { return Result(lanes::name(x.raw)); }
#define VOPGEN_ORDERED(T, result, compared)                                                                       \
    VOPGEN_INFIX(Mask, T, ==) VOPGEN_INFIX(Mask, T, !=)                                                           \
    VOPGEN_PRIMITIVE Mask operator<(T a, T b) { return Mask(MaskLanes(compared(a.raw) < b.raw)); }                \
    VOPGEN_PRIMITIVE Mask operator<=(T a, T b) { return Mask(MaskLanes(compared(a.raw) <= b.raw)); }              \
    VOPGEN_PRIMITIVE T select(Mask mask, T a, T b) { return T(result(lanes::chosen(mask.raw) ? a.raw : b.raw)); } \
    VOPGEN_PRIMITIVE T min(T a, T b) { return T(result(compared(b.raw) < a.raw ? b.raw : a.raw)); }               \
    VOPGEN_PRIMITIVE T max(T a, T b) { return T(result(compared(b.raw) > a.raw ? b.raw : a.raw)); }

// From sm_90 on, NVIDIA's assembler (13.0, for one) joins a clamp of ints with a comparison that follows, and gets
// that wrong. It does not join them across an instruction that changes nothing.
VOPGEN_PRIMITIVE IntLanes set_apart(IntLanes x) {
#if defined(__CUDA_ARCH__)
    asm("prmt.b32 %0, %0, 0, 0x3210;" : "+r"(x));  // not lop3, on which it crashes, nor shf, which it drops
#endif
    return x;
}

VOPGEN_INFIX(Mask, Mask, &) VOPGEN_INFIX(Mask, Mask, |) VOPGEN_INFIX(Mask, Mask, ^)
VOPGEN_INFIX(Mask, Mask, ==) VOPGEN_INFIX(Mask, Mask, !=)
VOPGEN_PRIMITIVE Mask operator~(Mask mask) { return Mask(lanes::invert(mask.raw)); }
VOPGEN_PRIMITIVE Mask select(Mask mask, Mask a, Mask b) { return (mask & a) | (~mask & b); }
VOPGEN_PRIMITIVE bool any(Mask mask) { return lanes::any(mask.raw); }
// For a value that is known to be the same in every lane.
VOPGEN_PRIMITIVE bool shared(Mask mask) { return lanes::get(mask.raw, 0); }
VOPGEN_PRIMITIVE int shared(Int x) { return lanes::get(x.raw, 0); }

VOPGEN_ORDERED(Int, set_apart, )
VOPGEN_WRAPPING(+) VOPGEN_WRAPPING(-) VOPGEN_WRAPPING(*)
VOPGEN_INFIX(Int, Int, &) VOPGEN_INFIX(Int, Int, |) VOPGEN_INFIX(Int, Int, ^)
VOPGEN_PRIMITIVE Int operator-(Int x) { return 0 - x; }
VOPGEN_PRIMITIVE Int operator~(Int x) { return Int(~x.raw); }
VOPGEN_PRIMITIVE Int operator<<(Int x, Int n) { return Int(IntLanes(WordLanes(x.raw) << WordLanes(n.raw & 31))); }
VOPGEN_PRIMITIVE Int operator>>(Int x, Int n) { return Int(x.raw >> (n.raw & 31)); }
VOPGEN_PRIMITIVE Int shift_right_unsigned(Int x, Int n) { return Int(IntLanes(WordLanes(x.raw) >> WordLanes(n.raw & 31))); }
VOPGEN_PRIMITIVE Int abs(Int x) { return select(x < 0, -x, x); }
VOPGEN_PRIMITIVE Int operator/(Int a, Int b) {
    const Mask awkward = (b == 0) | (b == -1);
    return select(awkward, a * b, Int(lanes::quotient(a.raw, select(awkward, 1, b).raw)));
}

VOPGEN_ORDERED(Float, , disguised)
VOPGEN_INFIX(Float, Float, +) VOPGEN_INFIX(Float, Float, -) VOPGEN_INFIX(Float, Float, *) VOPGEN_INFIX(Float, Float, /)
VOPGEN_PRIMITIVE Float operator-(Float x) { return Float(-x.raw); }
VOPGEN_PRIMITIVE Float fma(Float a, Float b, Float c) { return Float(lanes::fma(a.raw, b.raw, c.raw)); }
VOPGEN_CALL(Float, Float, sqrt) VOPGEN_CALL(Float, Float, abs) VOPGEN_CALL(Float, Float, floor)
VOPGEN_CALL(Float, Float, ceil) VOPGEN_CALL(Float, Float, trunc) VOPGEN_CALL(Float, Float, round_even)
VOPGEN_CALL(Float, Int, to_float) VOPGEN_CALL(Float, Int, bits_to_float)
VOPGEN_CALL(Int, Float, to_int) VOPGEN_CALL(Int, Float, float_bits)
VOPGEN_PRIMITIVE Float infinity() { return bits_to_float(0x7f800000); }
VOPGEN_PRIMITIVE Float not_a_number() { return bits_to_float(0x7fc00000); }

// Vectors, and matrices by rows. I... are the components' numbers: expanding them, in place of a loop in every
// operation, keeps compile time in proportion to the code.
template <int... I> struct Floats {
    Float c[sizeof...(I)];
    VOPGEN_PRIMITIVE Float operator[](int i) const { return c[i]; }
};
typedef Floats<0, 1> Vector2;
typedef Floats<0, 1, 2> Vector;
typedef Floats<0, 1, 2, 3> Vector4;
typedef Floats<0, 1, 2, 3> Matrix2;
typedef Floats<0, 1, 2, 3, 4, 5, 6, 7, 8> Matrix3;
typedef Floats<0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15> Matrix;

#define VOPGEN_COMPONENTWISE(signature, expression) \
    template <int... I> VOPGEN_PRIMITIVE Floats<I...> signature { return { {(expression)...} }; }
#define VOPGEN_ARITHMETIC(symbol)                                                               \
    VOPGEN_COMPONENTWISE(operator symbol(Floats<I...> a, Floats<I...> b), a.c[I] symbol b.c[I]) \
    VOPGEN_COMPONENTWISE(operator symbol(Floats<I...> a, Float b), a.c[I] symbol b)             \
    VOPGEN_COMPONENTWISE(operator symbol(Float a, Floats<I...> b), a symbol b.c[I])
VOPGEN_ARITHMETIC(+) VOPGEN_ARITHMETIC(-) VOPGEN_ARITHMETIC(*) VOPGEN_ARITHMETIC(/)
VOPGEN_COMPONENTWISE(operator-(Floats<I...> x), -x.c[I])
VOPGEN_COMPONENTWISE(select(Mask mask, Floats<I...> a, Floats<I...> b), select(mask, a.c[I], b.c[I]))

// Which lanes of a loop are running. Clang would carry a Mask from turn to turn in vector registers, not mask ones.
#if VOPGEN_LANES > 1 && defined(VOPGEN_WIDE_BUILTINS) && defined(__AVX512F__)
struct Running {
    lanes::BitLanes bits;
    VOPGEN_PRIMITIVE Running(Mask mask) : bits(VOPGEN_BIT_LANES(mask.raw)) {}
    VOPGEN_PRIMITIVE operator Mask() const { return Mask(__builtin_convertvector(bits, IntLanes) != 0); }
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
