// Values in memory. Every type is a row of 32-bit words, and every NaN is stored as the same NaN.
template <class T> struct Words : Numbers<0> {};
template <int... I> struct Words<Floats<I...>> : Numbers<I...> {};

VOPGEN_PRIMITIVE Int word_of(Int x, int) { return x; }
VOPGEN_PRIMITIVE Int word_of(Mask x, int) { return select(x, 1, 0); }
#if VOPGEN_LANES > 1 && defined(__AVX512F__)
VOPGEN_PRIMITIVE Int word_of(Float x, int)  // the table says to give the first operand for a NaN, and the second for all else
    VOPGEN_GIVES(Int, IntLanes(__builtin_ia32_fixupimmps512_mask(not_a_number().raw[r], x.raw[r], 0x11111100 - IntLanes{}, 0, -1, 4)))
#else
VOPGEN_PRIMITIVE Int word_of(Float x, int)
    VOPGEN_GIVES(Int, lanes::select(lanes::equal(x.raw[r], x.raw[r]), lanes::float_bits(x.raw[r]), 0x7fc00000 - IntLanes{}))
#endif
template <int... I> VOPGEN_PRIMITIVE Int word_of(const Floats<I...>& x, int c) { return word_of(x.c[c], 0); }

VOPGEN_PRIMITIVE void set_word(Int& x, int, Int word) { x = word; }
VOPGEN_PRIMITIVE void set_word(Mask& x, int, Int word) { x = word != 0; }
VOPGEN_PRIMITIVE void set_word(Float& x, int, Int word) { x = bits_to_float(word); }
template <int... I> VOPGEN_PRIMITIVE void set_word(Floats<I...>& x, int c, Int word) { x.c[c] = bits_to_float(word); }

VOPGEN_PRIMITIVE int* row_of(Table table, int c) { return table.data + static_cast<long long>(c) * table.stride; }
VOPGEN_PRIMITIVE Mask holds(Table table, Int at) VOPGEN_GIVES(Mask, lanes::less(WordLanes(at.raw[r]), WordLanes(table.size - IntLanes{})))
VOPGEN_PRIMITIVE Int load_lanes(const int* from) VOPGEN_GIVES(Int, lanes::load(from + r * lanes::WIDTH))
VOPGEN_PRIMITIVE Int load_lanes(const int* from, Mask on) VOPGEN_GIVES(Int, lanes::load(from + r * lanes::WIDTH, on.raw[r]))
VOPGEN_PRIMITIVE void store_lanes(int* to, Int words) { VOPGEN_EACH_REGISTER(lanes::store(to + r * lanes::WIDTH, words.raw[r])) }
// No other thread may be storing to the lanes that are not `on`.
#if VOPGEN_LANES > 1 && defined(__AVX512F__)
VOPGEN_PRIMITIVE void store_lanes(int* to, Int words, Mask on) { VOPGEN_EACH_REGISTER(lanes::store(to + r * lanes::WIDTH, words.raw[r], on.raw[r])) }
#else
VOPGEN_PRIMITIVE void store_lanes(int* to, Int words, Mask on) { store_lanes(to, select(on, words, load_lanes(to))); }
#endif

// The words of a value, by register and then by component, as the functions of `lanes` take them.
template <class T> struct Scattered {
    static constexpr int rows = Words<T>::count;
    IntLanes words[REGISTERS][rows];
    VOPGEN_PRIMITIVE Int word(int c) const VOPGEN_GIVES(Int, words[r][c])
    VOPGEN_PRIMITIVE void set(int c, Int word) { VOPGEN_EACH_REGISTER(words[r][c] = word.raw[r]) }
    template <int... C> VOPGEN_PRIMITIVE void take(Numbers<C...>, const T& value) { (set(C, word_of(value, C)), ...); }
    template <int... C> VOPGEN_PRIMITIVE T value(Numbers<C...>) const {
        T value;
        (set_word(value, C, word(C)), ...);
        return value;
    }
};

// What is done to each word of a value.
template <class T, int... C> VOPGEN_PRIMITIVE void spread_words(Numbers<C...>, T& value, const int* words) {
    (set_word(value, C, words[C]), ...);
}
template <class T, int... C> VOPGEN_PRIMITIVE void share_words(Numbers<C...>, const T& value, int* words) {
    ((words[C] = shared(word_of(value, C))), ...);
}
template <class T, int... C, class... On> VOPGEN_PRIMITIVE void load_words(Numbers<C...>, T& value, Table table, int first, On... on) {
    (set_word(value, C, load_lanes(row_of(table, C) + first, on...)), ...);
}
template <int changed, class T, int... C, class... On>
VOPGEN_PRIMITIVE void store_words(Numbers<C...>, const T& value, Table table, int first, On... on) {
    ((changed >> C & 1 ? store_lanes(row_of(table, C) + first, word_of(value, C), on...) : void()), ...);
}
template <class T, int... C> VOPGEN_PRIMITIVE void fetch_shared_words(Numbers<C...>, T& value, Table table, int at) {
    (set_word(value, C, lanes::unchanging(row_of(table, C) + at)), ...);
}

// One value for all lanes.
template <class T> struct Uniform {
    int words[Words<T>::count];
    VOPGEN_PRIMITIVE T get() const {
        T value;
        spread_words(Words<T>(), value, words);
        return value;
    }
    VOPGEN_PRIMITIVE void set(const T& value) { share_words(Words<T>(), value, words); }
};

// The elements from `first` on, one a lane. Bit c of `changed` says whether to store component c.
template <class T> VOPGEN_PRIMITIVE void load_column(Table column, int first, T& value) {
    load_words(Words<T>(), value, column, first);
}
template <int changed, class T, class... On> VOPGEN_PRIMITIVE void store_column(Table column, int first, const T& value, On... on) {
    store_words<changed>(Words<T>(), value, column, first, on...);
}
// The components that are not `changed` need only be moved, and only if the column is not updated in place.
template <int changed, int size> VOPGEN_PRIMITIVE void copy_others(Table from, Table to, int first) {
    if (from.data == to.data) return;
    for (int c = 0; c < size; ++c) {
        if (!(changed >> c & 1)) store_lanes(row_of(to, c) + first, load_lanes(row_of(from, c) + first));
    }
}

// Elements by index. What the lanes that are not `active` get is of no use, but comes from within the table.
template <class T, Spread spread = ROWS> VOPGEN_PRIMITIVE T gather_some(Table table, Int at, Mask on) {
    Scattered<T> found;
    VOPGEN_EACH_REGISTER(lanes::gather<found.rows, spread>(table.data, table.stride, table.size, at.raw[r], on.raw[r], found.words[r]))
    return found.value(Words<T>());
}
template <class T> VOPGEN_PRIMITIVE T fetch(Table table, Int at, Mask active = true) {
    return gather_some<T>(table, at, VOPGEN_LANES == 1 ? Mask(true) : active);
}
VOPGEN_PRIMITIVE Vector2 fetch_pair(Table table, Int at, Mask active = true, int further = 0) {
    return gather_some<Vector2, PAIRS>({table.data + further, table.size, 1}, at, VOPGEN_LANES == 1 ? Mask(true) : active);
}
template <class T> VOPGEN_PRIMITIVE T fetch(Table table, int at) {
    T value;
    fetch_shared_words(Words<T>(), value, table, at);
    return value;
}
template <class T> VOPGEN_PRIMITIVE T gather(Table table, Int at, Mask active = true) {
    return gather_some<T>(table, at, VOPGEN_LANES == 1 ? holds(table, at) : active & holds(table, at));
}
template <class T> VOPGEN_PRIMITIVE T gather(Table table, int at) {
    return unsigned(at) < unsigned(table.size) ? fetch<T>(table, at) : T{};
}
// Reads a table in order, for the unrolled turns of a stretch. On a GPU one load serves four of them.
VOPGEN_PRIMITIVE bool spans(Table table, int first, int end) {
    return first >= 0 && end <= table.size && !((first | table.stride | reinterpret_cast<long long>(table.data) >> 2) & 3);
}
template <class T> struct InOrder {
    Hasty& hasty;
    int ahead[Words<T>::count];

    VOPGEN_PRIMITIVE T fetch_at(Table table, int at, int turn) {
#if defined(__CUDA_ARCH__)
        T value;
        VOPGEN_UNROLLED for (int c = 0; c < Words<T>::count; ++c) {
            const int* const first = row_of(table, c) + (at - turn);
            int x, y, z, w;
            asm("ld.global.nc.v4.b32 { %0, %1, %2, %3 }, [%4];"
                : "=r"(x), "=r"(y), "=r"(z), "=r"(w) : "l"(__cvta_generic_to_global(first + (turn & ~3))));
            set_word(value, c, turn & 2 ? (turn & 1 ? w : z) : turn & 1 ? y : x);
            // This brings the coming words into the cache. A load must have a use, and a needless second try does no harm.
            if (!turn) hasty.is_right &= ahead[c] != 0x7fa5a5a5, ahead[c] = __ldg(first + 16 + threadIdx.x % 4 * 8);
        }
        return value;
#else
        return fetch<T>(table, at);
#endif
    }
};
// For places that follow one another from lane to lane. They may be given as two terms, which are then added as scalars.
template <class T> VOPGEN_PRIMITIVE T gather_along(Table table, Int a, Int b = 0) {
    const int first = int(unsigned(shared(a)) + unsigned(shared(b)));
    const unsigned whole = table.size < VOPGEN_LANES ? 0 : table.size - VOPGEN_LANES + 1;
    // A masked load is slow where there is no memory, even if no lane is on.
    const bool is_near = VOPGEN_LANES == 1 || unsigned(first) + VOPGEN_LANES < unsigned(table.size) + VOPGEN_LANES;
    T value;
    if (VOPGEN_LANES > 1 && __builtin_expect(unsigned(first) < whole, 1)) load_words(Words<T>(), value, table, first);
    else load_words(Words<T>(), value, table, is_near ? first : 0, holds(table, first + lane_numbers()));
    return value;
}
template <class T> VOPGEN_PRIMITIVE T fetch_along(Table table, int first, Int shift) {
    T value;
    load_words(Words<T>(), value, {table.data + shared(shift), table.size, table.stride}, first);
    return value;
}

// Interleaved vectors, for one of the registers.
struct Parts {
    FloatLanes parts[3];
    VOPGEN_PRIMITIVE Parts towards(const Parts& b, FloatLanes weight) const {
        Parts blend;
        VOPGEN_UNROLLED for (int c = 0; c < 3; ++c) blend.parts[c] = lanes::fma(b.parts[c] - parts[c], weight, parts[c]);
        return blend;
    }
    VOPGEN_PRIMITIVE void put(Vector& vector, int r) const { VOPGEN_UNROLLED for (int c = 0; c < 3; ++c) vector.c[c].raw[r] = parts[c]; }
};
VOPGEN_PRIMITIVE Parts blend_pair(const int* from, const lanes::Places& at, FloatLanes weight) {
    Parts a, b;
    lanes::load_pair(from, at, a.parts, b.parts);
    return a.towards(b, weight);
}
VOPGEN_PRIMITIVE Parts blend_face(const int* from, long long up, const lanes::Places& at, const Vector& t, int r) {
    return blend_pair(from, at, t.c[0].raw[r]).towards(blend_pair(from + up, at, t.c[0].raw[r]), t.c[1].raw[r]);
}
VOPGEN_PRIMITIVE Vector blend_interleaved(Table table, Int first, Int row, Int layer, Vector t) {
    const long long up = 4LL * shared(row);
    const int *low = table.data, *high = low + 4LL * shared(layer);
    Vector blend;
    VOPGEN_EACH_REGISTER(const lanes::Places at(first.raw[r]);
                         blend_face(low, up, at, t, r).towards(blend_face(high, up, at, t, r), t.c[2].raw[r]).put(blend, r))
    return blend;
}
VOPGEN_PRIMITIVE Vector gather_interleaved(Table table, Int at) {
    const Mask within = holds({nullptr, table.size - (table.size > 0), 0}, at);
    const Int places = select(within, at, 0);
    Vector found;
    VOPGEN_EACH_REGISTER(Parts some; lanes::load_interleaved(table.data, lanes::Places(places.raw[r]), some.parts); some.put(found, r))
    return select(within, found, Vector{});
}
// The interleaved `copy` of a table may be empty.
VOPGEN_PRIMITIVE Vector gather_either(Table table, Int at, Table copy, Mask active = true) {
    return VOPGEN_LANES == 1 && copy.size ? gather_interleaved(copy, at) : gather<Vector>(table, at, active);
}

template <class T> VOPGEN_PRIMITIVE T read(Table table, Int at, Mask active) {
    const Mask on = active & holds(table, at);
    Scattered<T> found;
    VOPGEN_EACH_REGISTER(lanes::read<found.rows>(table.data, table.stride, at.raw[r], on.raw[r], found.words[r]))
    return found.value(Words<T>());
}
template <class T> VOPGEN_PRIMITIVE void write(Table table, Int at, const T& value, Mask active) {
    const Mask on = active & holds(table, at);
    Scattered<T> given;
    given.take(Words<T>(), value);
    VOPGEN_EACH_REGISTER(lanes::write<given.rows>(table.data, table.stride, at.raw[r], on.raw[r], given.words[r]))
}
template <class T> VOPGEN_PRIMITIVE void write_along(Table table, Int at, const T& value, Mask active) {
    if (VOPGEN_LANES == 1 || any(~(active & holds(table, at)))) write(table, at, value, active);
    else store_words<-1>(Words<T>(), value, table, shared(at));
}
template <class T, class Lanes> VOPGEN_PRIMITIVE T* each(Lanes* value) { return reinterpret_cast<T*>(value); }
template <class T> VOPGEN_PRIMITIVE void prefetch(Table table, Int at, const T&) {
#if VOPGEN_LANES == 1 && !defined(__CUDACC__)
    for (int c = 0; c < Words<T>::count; ++c) {
        __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<__UINTPTR_TYPE__>(row_of(table, c)) + 4ull * shared(at)));
    }
#endif
}
// A total that all lanes share, plus each lane's term in turn.
template <class Number, class T> VOPGEN_PRIMITIVE Number in_turn(T& total, T& terms) {
    Number sum = *each<Number>(&total);
    VOPGEN_UNROLLED for (int lane = 0; lane < VOPGEN_LANES; ++lane) sum += each<Number>(&terms)[lane];
    return sum;
}
VOPGEN_PRIMITIVE Float add_lanes(Float total, Float terms) { return in_turn<float>(total, terms); }
VOPGEN_PRIMITIVE Int add_lanes(Int total, Int terms) { return int(in_turn<unsigned>(total, terms)); }
VOPGEN_PRIMITIVE Int atomic_add(Table table, Int at, Int amount, Mask active) {
    Int before = 0, are_on = word_of(active & holds(table, at), 0);
    lanes::add_each(table.data, each<int>(&at), each<int>(&amount), each<int>(&are_on), each<int>(&before));
    return before;
}
VOPGEN_PRIMITIVE void atomic_max(Table table, Int at, Int value, Mask active) {
    Int are_on = word_of(active & holds(table, at), 0);
    for (int i = 0; i < VOPGEN_LANES; ++i) {
        if (!each<int>(&are_on)[i]) continue;
        int *const place = table.data + each<int>(&at)[i], own = each<int>(&value)[i];
#if defined(__CUDACC__)
        atomicMax(place, own);
#else
        for (int seen = __atomic_load_n(place, __ATOMIC_RELAXED); seen < own;) {
            if (__atomic_compare_exchange_n(place, &seen, own, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) break;
        }
#endif
    }
}

// A word that the host or another thread may set. All of a GPU's threads cannot look at one word without queueing for it,
// so most see only what their own cache holds. Those that look `afresh` and find it set bring that up to date.
VOPGEN_PRIMITIVE int flag_at(const int* place, bool afresh) {
#if defined(__CUDA_ARCH__)
    int word;
    if (!afresh) asm volatile("ld.global.ca.b32 %0, [%1];" : "=r"(word) : "l"(__cvta_generic_to_global(place)));
    else if ((word = *static_cast<const volatile int*>(place))) __threadfence();
    return word;
#else
    return *static_cast<const volatile int*>(place);
#endif
}

// Whether a loop should end. The signals are those of vopgen/library/signals.py: STOP, ASKED and PATIENCE.
VOPGEN_PRIMITIVE bool stopped(Table table, Int turn, int skipped) {
    if (__builtin_expect((shared(turn) & skipped) != skipped, 1)) return false;
    const bool afresh = (shared(turn) & 31) == 31;
    return flag_at(table.data, afresh) || (flag_at(table.data + 1, afresh) && shared(turn) >= flag_at(table.data + 2, false));
}

// A caller that never cancels may give an empty table.
VOPGEN_PRIMITIVE bool is_cancelled(Table flag) {
#if defined(__CUDACC__)
    return flag.size && flag_at(flag.data, threadIdx.x < 32);
#else
    return flag.size && flag_at(flag.data, true);
#endif
}
