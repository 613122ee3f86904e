// Arithmetic, for a Float and an Int of so many BITS. It is included once for each width.
VOPGEN_ORDERED(Int, set_apart)
VOPGEN_WRAPPING(+) VOPGEN_WRAPPING(-) VOPGEN_WRAPPING(*)
VOPGEN_INFIX(Int, &) VOPGEN_INFIX(Int, |) VOPGEN_INFIX(Int, ^)
VOPGEN_PRIMITIVE Int operator-(Int x) { return 0 - x; }
VOPGEN_PRIMITIVE Int operator~(Int x) VOPGEN_GIVES(Int, ~x.raw[r])
VOPGEN_PRIMITIVE Int operator<<(Int x, Int n) VOPGEN_GIVES(Int, IntLanes(WordLanes(x.raw[r]) << WordLanes(n.raw[r] & (BITS - 1))))
VOPGEN_PRIMITIVE Int operator>>(Int x, Int n) VOPGEN_GIVES(Int, x.raw[r] >> (n.raw[r] & (BITS - 1)))
VOPGEN_PRIMITIVE Int shift_right_unsigned(Int x, Int n) VOPGEN_GIVES(Int, IntLanes(WordLanes(x.raw[r]) >> WordLanes(n.raw[r] & (BITS - 1))))
VOPGEN_PRIMITIVE Int abs(Int x) { return select(x < 0, -x, x); }
VOPGEN_PRIMITIVE Int operator/(Int a, Int b) {
    const Mask awkward = (b == 0) | (b == -1);
    return select(awkward, a * b, plain_quotient(a, select(awkward, 1, b)));
}

VOPGEN_ORDERED(Float, )
VOPGEN_INFIX(Float, +) VOPGEN_INFIX(Float, -) VOPGEN_INFIX(Float, *) VOPGEN_INFIX(Float, /)
VOPGEN_PRIMITIVE Float operator-(Float x) VOPGEN_GIVES(Float, -x.raw[r])
VOPGEN_PRIMITIVE Float fma(Float a, Float b, Float c) VOPGEN_GIVES(Float, lanes::fma(a.raw[r], b.raw[r], c.raw[r]))
VOPGEN_CALL(Float, Float, sqrt) VOPGEN_CALL(Float, Float, abs) VOPGEN_CALL(Float, Float, floor)
VOPGEN_CALL(Float, Float, ceil) VOPGEN_CALL(Float, Float, trunc) VOPGEN_CALL(Float, Float, round_even)
VOPGEN_CALL(Float, Int, to_float) VOPGEN_CALL(Float, Int, bits_to_float)
VOPGEN_CALL(Int, Float, to_int) VOPGEN_CALL(Int, Float, float_bits)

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
