// Memory at a place for each lane. Lanes that are not `on` touch nothing, and read 0.
// Places often lie close together, as a mesh's neighbours and a stack's words do. Then plain loads and a permutation
// are several times faster than a gather, so the places are looked at first.
#if defined(__AVX512F__)
VOPGEN_PRIMITIVE IntLanes load(const int* from, MaskLanes on) { return __builtin_ia32_loaddqusi512_mask(from, IntLanes{}, bits(on)); }
VOPGEN_PRIMITIVE void store(int* to, IntLanes value, MaskLanes on) { __builtin_ia32_storedqusi512_mask(to, value, bits(on)); }
VOPGEN_PRIMITIVE IntLanes gather(const int* from, IntLanes at, MaskLanes on) { return __builtin_ia32_gathersiv16si(IntLanes{}, from, at, bits(on), 4); }
VOPGEN_PRIMITIVE void scatter(int* to, IntLanes at, IntLanes value, MaskLanes on) { __builtin_ia32_scattersiv16si(to, bits(on), at, value, 4); }
VOPGEN_PRIMITIVE int search_on(IntLanes value, MaskLanes on) { return __builtin_ia32_compresssi512_mask(value, IntLanes{}, bits(on))[0]; }
#else
// Going lane by lane is called where it has branches, since many inlined copies take long to compile.
VOPGEN_CALLED void scatter(int* to, const IntLanes& at, const IntLanes& value, const MaskLanes& on) {
    for (int i = 0; i < WIDTH; ++i) if (on[i]) to[at[i]] = value[i];
}
VOPGEN_PRIMITIVE IntLanes fetch(const int* from, WordLanes at) { VOPGEN_EACH_LANE(IntLanes, from[at[i]]); }
VOPGEN_PRIMITIVE IntLanes gather(const int* from, IntLanes at, MaskLanes on) { return fetch(from, WordLanes(at & on)) & on; }
VOPGEN_PRIMITIVE int search_on(IntLanes value, MaskLanes on) { return (value & on)[__builtin_ctz(bits(on) | 1 << (WIDTH - 1))]; }
#if defined(__AVX2__)
VOPGEN_PRIMITIVE IntLanes load(const int* from, MaskLanes on) { return __builtin_ia32_maskloadd256(reinterpret_cast<const IntLanes*>(from), on); }
#else
VOPGEN_PRIMITIVE IntLanes load(const int* from, MaskLanes on) {
    if (!any(invert(on))) return load(from);
    VOPGEN_EACH_LANE(IntLanes, on[i] ? from[i] : 0);
}
#endif
VOPGEN_PRIMITIVE void store(int* to, IntLanes value, MaskLanes on) { any(invert(on)) ? scatter(to, numbers(), value, on) : store(to, value); }
#endif

// The value of the first lane that is on. With a branch, the loads that follow need not wait for the mask.
VOPGEN_PRIMITIVE int first_on(IntLanes value, MaskLanes on) { return __builtin_expect(bits(on) & 1, 1) ? value[0] : search_on(value, on); }

// Where the first lane's place would be, if the lanes that are on follow one another.
VOPGEN_PRIMITIVE bool are_in_a_row(IntLanes at, MaskLanes on, int& start) {
    const IntLanes starts = IntLanes(WordLanes(at) - WordLanes(numbers()));
    start = first_on(starts, on);
    return !any(on & not_equal(starts, start - IntLanes{}));
}
template <int rows> VOPGEN_PRIMITIVE void read(const int* from, long long stride, IntLanes at, MaskLanes on, IntLanes* words) {
    int start;
    if (are_in_a_row(at, on, start)) VOPGEN_UNROLLED for (int c = 0; c < rows; ++c) words[c] = load(from + c * stride + start, on);
    else VOPGEN_UNROLLED for (int c = 0; c < rows; ++c) words[c] = gather(from + c * stride, at, on);
}
template <int rows> VOPGEN_PRIMITIVE void write(int* to, long long stride, IntLanes at, MaskLanes on, const IntLanes* words) {
    int start;
    if (are_in_a_row(at, on, start)) VOPGEN_UNROLLED for (int c = 0; c < rows; ++c) store(to + c * stride + start, words[c], on);
    else VOPGEN_UNROLLED for (int c = 0; c < rows; ++c) scatter(to + c * stride, at, words[c], on);
}

#if defined(__AVX2__)
// Words that lie within so many registers from a place on.
template <int registers> VOPGEN_PRIMITIVE IntLanes among(const int* from, IntLanes at) {
    if constexpr (registers == 1) {
#if !defined(__AVX512F__)
        return __builtin_ia32_permvarsi256(load(from), at);
#elif defined(__clang__)
    } else if constexpr (registers == 2) {
        return __builtin_ia32_vpermi2vard512(load(from), at, load(from + WIDTH));
#else
    } else if constexpr (registers == 2) {
        return __builtin_shuffle(load(from), load(from + WIDTH), at);
#endif
    } else {
        constexpr int half = registers / 2;
        return select(equal(at & half * WIDTH, IntLanes{}), among<half>(from, at), among<half>(from + half * WIDTH, at));
    }
}

// The words around one lane's place. Of a small table, they are all.
struct Window {
    IntLanes offsets;
    int start;
    VOPGEN_PRIMITIVE Window(IntLanes at, int lead, int size) {
        const int before = int(unsigned(lead) - WIDTH / 2), within = before < size - 2 * WIDTH ? before : size - 2 * WIDTH;
        start = within > 0 ? within : 0, offsets = IntLanes(WordLanes(at) - unsigned(start));
    }
    VOPGEN_PRIMITIVE MaskLanes holds(unsigned words) const { return less(WordLanes(offsets), words - WordLanes{}); }
};
#endif

// As `read`, from rows that do not change and have `size` words, with the usual spare ones after them.
template <int rows, Spread spread>
VOPGEN_PRIMITIVE void gather(const int* from, long long stride, int size, IntLanes at, MaskLanes on, IntLanes* words) {
#if defined(__AVX2__)
    const Window close(at, spread == PAIRS ? at[0] : first_on(at, on), size);
    const MaskLanes beyond = on & invert(close.holds(2 * WIDTH));
    if (!any(beyond)) {
        VOPGEN_UNROLLED for (int c = 0; c < rows; ++c) words[c] = select(on, among<2>(from + c * stride + close.start, close.offsets), IntLanes{});
        return;
    }
    if constexpr (rows == 1 && WIDTH == 16) {
        if (!any(on & invert(close.holds(64)))) {
            words[0] = select(on, among<4>(from + close.start, close.offsets), IntLanes{});
            return;
        }
        const int start = close.start & -WIDTH;
        const IntLanes offsets = IntLanes(WordLanes(at) - unsigned(start));
        if (start + 64 <= size && !any(on & invert(less(WordLanes(offsets), 128 - WordLanes{})))) {
            words[0] = select(on, among<8>(from + start, offsets), IntLanes{});
            return;
        }
    } else if constexpr (spread == ROWS && WIDTH == 16) {  // as a strip of triangles has two rows of points
        if (const Window other(at, search_on(at, beyond), size); !any(beyond & invert(other.holds(2 * WIDTH)))) {
            VOPGEN_UNROLLED for (int c = 0; c < rows; ++c) {
                const IntLanes some = select(on, among<2>(from + c * stride + close.start, close.offsets), IntLanes{});
                words[c] = select(beyond, among<2>(from + c * stride + other.start, other.offsets), some);
            }
            return;
        }
    }
#endif
#if defined(__AVX512F__)
    if constexpr (spread == PAIRS) {
        typedef long long Pairs __attribute__((vector_size(64)));
        const auto first = __builtin_shufflevector(at, at, 0, 1, 2, 3, 4, 5, 6, 7), second = __builtin_shufflevector(at, at, 8, 9, 10, 11, 12, 13, 14, 15);
        const IntLanes low = IntLanes(__builtin_ia32_gathersiv8di(Pairs{}, from, first, bits(on), 4));
        const IntLanes high = IntLanes(__builtin_ia32_gathersiv8di(Pairs{}, from, second, bits(on) >> 8, 4));
        words[0] = __builtin_shufflevector(low, high, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
        words[1] = __builtin_shufflevector(low, high, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31);
        return;
    }
#endif
    VOPGEN_UNROLLED for (int c = 0; c < rows; ++c) words[c] = gather(from + c * stride, at, on);
}

// Lanes in a row that add to one place do so together, since threads may be contending for it.
VOPGEN_CALLED void add_each(int* to, const int* at, const int* amounts, const int* are_on, int* before) {
    for (int first = 0, end; first < VOPGEN_LANES; first = end) {
        end = first + 1;
        if (!are_on[first]) continue;
        unsigned total = amounts[first];
        for (; end < VOPGEN_LANES && (!are_on[end] || at[end] == at[first]); ++end) total += amounts[end] & -are_on[end];
        total = atomic_add(to + at[first], int(total));
        for (int i = first; i < end; ++i) {
            before[i] = int(total) & -are_on[i];
            total += amounts[i] & -are_on[i];
        }
    }
}
