// A literal converts only to its own kind, as outside.
struct Float {
    FloatLanes raw[REGISTERS];
    Float() = default;
    template <class T, class = typename Same<T, double>::Yes> VOPGEN_PRIMITIVE Float(T x) {
        VOPGEN_EACH_REGISTER(raw[r] = x - FloatLanes{})
    }
};
struct Int {
    IntLanes raw[REGISTERS];
    Int() = default;
    template <class T, class = typename Same<T, long long>::Yes> VOPGEN_PRIMITIVE Int(T x) {
        VOPGEN_EACH_REGISTER(raw[r] = x - IntLanes{})
    }
    template <class T, class = typename Same<T, int>::Yes, class = void> VOPGEN_PRIMITIVE Int(T x) : Int(0LL + x) {}
};
typedef Int String;

constexpr int BITS = 64;
VOPGEN_PRIMITIVE IntLanes set_apart(IntLanes x) { return x; }
VOPGEN_PRIMITIVE Int plain_quotient(Int a, Int b) VOPGEN_GIVES(Int, a.raw[r] / b.raw[r])
{% include "prelude/arithmetic.h" %}

template <long long divisor> VOPGEN_PRIMITIVE Int divide_by(Int a) VOPGEN_GIVES(Int, a.raw[r] / divisor)
VOPGEN_PRIMITIVE Int divide_all(Int a, Int b) { return a / b; }
VOPGEN_PRIMITIVE Int divide_along(Int a, Int b) { return a / b; }
#if VOPGEN_LANES == 1
VOPGEN_PRIMITIVE long long shared(Int x) { return x.raw[0]; }
#else
VOPGEN_PRIMITIVE long long shared(Int x) { return x.raw[0][0]; }
#endif

VOPGEN_PRIMITIVE Float infinity() { return bits_to_float(0x7ff0000000000000LL); }
VOPGEN_PRIMITIVE Float not_a_number() { return bits_to_float(0x7ff8000000000000LL); }

struct Tally {
    long long count;
    VOPGEN_PRIMITIVE Int get() const { return count; }
    VOPGEN_PRIMITIVE void step(unsigned long long by) { count = static_cast<long long>(count + by); }
};

// From one precision to the other.
VOPGEN_PRIMITIVE Mask narrowed(Mask x) { return x; }
VOPGEN_PRIMITIVE Int32 narrowed(Int x) VOPGEN_GIVES(Int32, VOPGEN_CONVERTED(Int32Lanes, x.raw[r]))
VOPGEN_PRIMITIVE Float32 narrowed(Float x) VOPGEN_GIVES(Float32, VOPGEN_CONVERTED(Float32Lanes, x.raw[r]))
template <int... I> VOPGEN_PRIMITIVE bits32::Floats<I...> narrowed(const Floats<I...>& x) {
    return { {narrowed(x.c[I])...} };
}
VOPGEN_PRIMITIVE Mask widened(Mask x) { return x; }
VOPGEN_PRIMITIVE Int widened(Int32 x) VOPGEN_GIVES(Int, VOPGEN_CONVERTED(IntLanes, x.raw[r]))
VOPGEN_PRIMITIVE Float widened(Float32 x) VOPGEN_GIVES(Float, VOPGEN_CONVERTED(FloatLanes, x.raw[r]))
VOPGEN_COMPONENTWISE(widened(const bits32::Floats<I...>& x), widened(x.c[I]))
#undef VOPGEN_CONVERTED

VOPGEN_PRIMITIVE Int lane_numbers() { return widened(bits32::lane_numbers()); }
