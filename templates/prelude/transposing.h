// Each lane's interleaved vector, or pair of them, is one load. Transposing those is several times faster than gathers.
typedef float Single __attribute__((vector_size(16)));
typedef float Pair __attribute__((vector_size(WIDTH < 8 ? 16 : 32), aligned(16)));

template <class V, int... I> VOPGEN_PRIMITIVE auto joined(V low, V high, Numbers<I...>) {
    return __builtin_shufflevector(low, high, I...);
}
// What every fourth lane loads, one after another.
template <int each, int words> VOPGEN_PRIMITIVE auto loads(const int* from, const volatile unsigned* at) {
    if constexpr (words > each) {
        const auto low = loads<each, words / 2>(from, at), high = loads<each, words / 2>(from, at + 2 * words / each);
        return joined(low, high, Below<words>());
    } else if constexpr (each == 4) {
        return *reinterpret_cast<const Single*>(from + 2ULL * *at);
    } else {
        return Pair(*reinterpret_cast<const Pair*>(from + 2ULL * *at));
    }
}
// Within each four lanes, `run` from a and `run` from b in turn, starting at `first`.
template <int run, int first, int... I> VOPGEN_PRIMITIVE FloatLanes woven(FloatLanes a, FloatLanes b, Numbers<I...>) {
    return __builtin_shufflevector(a, b, (I / 4 * 4 + first + I % 4 / (2 * run) + I % run + I / run % 2 * WIDTH)...);
}
// Every other four lanes.
template <int first, int... I> VOPGEN_PRIMITIVE FloatLanes alternate(FloatLanes a, FloatLanes b, Numbers<I...>) {
    return __builtin_shufflevector(a, b, (I / 4 * 8 + first + I % 4)...);
}

template <int each> VOPGEN_PRIMITIVE void transpose(const int* from, const volatile unsigned* at, FloatLanes* parts) {
    const Below<WIDTH> all;
    const FloatLanes p = loads<each, WIDTH>(from, at), q = loads<each, WIDTH>(from, at + 1);
    const FloatLanes r = loads<each, WIDTH>(from, at + 2), s = loads<each, WIDTH>(from, at + 3);
    const FloatLanes pq = woven<1, 0>(p, q, all), rs = woven<1, 0>(r, s, all);
    parts[0] = woven<2, 0>(pq, rs, all), parts[1] = woven<2, 2>(pq, rs, all);
    parts[2] = woven<2, 0>(woven<1, 2>(p, q, all), woven<1, 2>(r, s, all), all);
}

// In memory, since loads are cheaper than taking lanes out of a register.
struct Places {
    alignas(WordLanes) volatile unsigned doubled[WIDTH];
    VOPGEN_PRIMITIVE Places(IntLanes at) { *reinterpret_cast<volatile WordLanes*>(doubled) = WordLanes(at) * 2; }
};

VOPGEN_PRIMITIVE void load_interleaved(const int* from, const Places& at, FloatLanes* parts) { transpose<4>(from, at.doubled, parts); }

VOPGEN_PRIMITIVE void load_pair(const int* from, const Places& at, FloatLanes* a, FloatLanes* b) {
    const Below<WIDTH> all;
    const volatile unsigned* places = at.doubled;
    FloatLanes low[3], high[3];
    transpose<sizeof(Pair) / 4>(from, places, low);
    transpose<sizeof(Pair) / 4>(from + (WIDTH < 8 ? 4 : 0), places + (WIDTH < 8 ? 0 : WIDTH / 2), high);
    a[0] = alternate<0>(low[0], high[0], all), b[0] = alternate<4>(low[0], high[0], all);
    a[1] = alternate<0>(low[1], high[1], all), b[1] = alternate<4>(low[1], high[1], all);
    a[2] = alternate<0>(low[2], high[2], all), b[2] = alternate<4>(low[2], high[2], all);
}
