// Values in memory. Every type is a row of 32-bit words, and every NaN is stored as the same NaN.
template <class T> struct Words { static constexpr int count = 1; };
template <int N> struct Words<Floats<N>> { static constexpr int count = N; };
#define VOPGEN_EACH_WORD(T) VOPGEN_UNROLLED for (int c = 0; c < Words<T>::count; ++c)

VOPGEN_PRIMITIVE Int word_of(Int x, int) { return x; }
VOPGEN_PRIMITIVE Int word_of(Mask x, int) { return select(x, 1, 0); }
VOPGEN_PRIMITIVE Int word_of(Float x, int) { return select(x != x, 0x7fc00000, float_bits(x)); }
template <int N> VOPGEN_PRIMITIVE Int word_of(const Floats<N>& x, int c) { return word_of(x.c[c], 0); }

VOPGEN_PRIMITIVE void set_word(Int& x, int, Int word) { x = word; }
VOPGEN_PRIMITIVE void set_word(Mask& x, int, Int word) { x = word != 0; }
VOPGEN_PRIMITIVE void set_word(Float& x, int, Int word) { x = bits_to_float(word); }
template <int N> VOPGEN_PRIMITIVE void set_word(Floats<N>& x, int c, Int word) { x.c[c] = bits_to_float(word); }

VOPGEN_PRIMITIVE int* row_of(Table table, int c) { return table.data + static_cast<long long>(c) * table.stride; }
VOPGEN_PRIMITIVE Mask holds(Table table, Int at) { return Mask(WordLanes(at.raw) < WordLanes(Int(table.size).raw)); }

// One value for all lanes.
template <class T> struct Uniform {
    int words[Words<T>::count];
    VOPGEN_PRIMITIVE T get() const {
        T value;
        VOPGEN_EACH_WORD(T) set_word(value, c, words[c]);
        return value;
    }
    VOPGEN_PRIMITIVE void set(const T& value) { VOPGEN_EACH_WORD(T) words[c] = shared(word_of(value, c)); }
};

// The elements from `first` on, one a lane. Bit c of `changed` says whether to store component c.
template <class T> VOPGEN_PRIMITIVE void load_column(Table column, int first, T& value) {
    VOPGEN_EACH_WORD(T) set_word(value, c, Int(lanes::load(row_of(column, c) + first)));
}
template <int changed, class T> VOPGEN_PRIMITIVE void store_column(Table column, int first, const T& value) {
    VOPGEN_EACH_WORD(T) if (changed >> c & 1) lanes::store(row_of(column, c) + first, word_of(value, c).raw);
}

template <class T> VOPGEN_PRIMITIVE T fetch(Table table, Int at) {
    T value;
    VOPGEN_EACH_WORD(T) set_word(value, c, Int(lanes::gather(row_of(table, c), at.raw)));
    return value;
}
template <class T> VOPGEN_PRIMITIVE T fetch(Table table, int at) {
    T value;
    VOPGEN_EACH_WORD(T) set_word(value, c, lanes::unchanging(row_of(table, c) + at));
    return value;
}
template <class T> VOPGEN_PRIMITIVE T gather(Table table, Int at) {
    const Mask within = holds(table, at);
    return select(within, fetch<T>(table, select(within, at, 0)), T{});
}
template <class T> VOPGEN_PRIMITIVE T gather(Table table, int at) {
    return unsigned(at) < unsigned(table.size) ? fetch<T>(table, at) : T{};
}

template <class T> VOPGEN_PRIMITIVE T read(Table table, Int at, Mask active) {
    T value;
    VOPGEN_EACH_WORD(T) set_word(value, c, Int(lanes::read(row_of(table, c), at.raw, (active & holds(table, at)).raw)));
    return value;
}
template <class T> VOPGEN_PRIMITIVE void write(Table table, Int at, const T& value, Mask active) {
    VOPGEN_EACH_WORD(T) lanes::write(row_of(table, c), at.raw, word_of(value, c).raw, (active & holds(table, at)).raw);
}
VOPGEN_PRIMITIVE Int atomic_add(Table table, Int at, Int amount, Mask active) {
    return Int(lanes::add_each(table.data, at.raw, amount.raw, (active & holds(table, at)).raw));
}

// Whether a loop should end. The signals are those of vopgen/library/signals.py: STOP, ASKED and PATIENCE.
VOPGEN_PRIMITIVE Mask stopped(Table table, Int turn, int skipped) {
    if ((shared(turn) & skipped) != skipped) return false;
    const volatile int* signals = table.data;
    return signals[0] != 0 || (signals[1] != 0 && shared(turn) >= signals[2]);
}
