// Values in memory. A table's components are cells of one word or two. Its C++ type says which, so the tests of
// `is_long` cost nothing once they are inlined. The work on single words is left to the functions outside.
struct Table : vopgen::Table {
    bool is_long;
    VOPGEN_PRIMITIVE Table(const vopgen::Table& table) : vopgen::Table(table), is_long(false) {}
    VOPGEN_PRIMITIVE Table(const Table64& table) : vopgen::Table(table), is_long(true) {}
    VOPGEN_PRIMITIVE long long* row(int c) const {
        return reinterpret_cast<long long*>(data) + static_cast<long long>(c) * stride;
    }
};
VOPGEN_PRIMITIVE vopgen::Table narrowed(Table table) { return table; }

namespace cells {

template <class T> using Narrow = decltype(narrowed(T()));
template <class T> constexpr int count = Words<Narrow<T>>::count;

// Stands for a variable that a function in 32 bits sets.
template <class T> struct Widening {
    T& variable;
    Narrow<T> result{};
    VOPGEN_PRIMITIVE Widening(T& variable) : variable(variable) {}
    VOPGEN_PRIMITIVE operator Narrow<T>&() { return result; }
    VOPGEN_PRIMITIVE ~Widening() { variable = widened(result); }
};

VOPGEN_PRIMITIVE Int of(Int x, int) { return x; }
VOPGEN_PRIMITIVE Int of(Mask x, int) { return select(x, 1LL, 0LL); }
VOPGEN_PRIMITIVE Int of(Float x, int) { return select(x == x, float_bits(x), 0x7ff8000000000000LL); }
template <int... I> VOPGEN_PRIMITIVE Int of(const Floats<I...>& x, int c) { return of(x.c[c], 0); }

VOPGEN_PRIMITIVE void set(Int& x, int, Int cell) { x = cell; }
VOPGEN_PRIMITIVE void set(Mask& x, int, Int cell) { x = cell != 0; }
VOPGEN_PRIMITIVE void set(Float& x, int, Int cell) { x = bits_to_float(cell); }
template <int... I> VOPGEN_PRIMITIVE void set(Floats<I...>& x, int c, Int cell) { x.c[c] = bits_to_float(cell); }

VOPGEN_PRIMITIVE Int load(const long long* from) VOPGEN_GIVES(Int, reinterpret_cast<const lanes::LooseLanes*>(from)[r])
VOPGEN_PRIMITIVE void store(long long* to, Int cell) {
    VOPGEN_EACH_REGISTER(reinterpret_cast<lanes::LooseLanes*>(to)[r] = cell.raw[r])
}
VOPGEN_PRIMITIVE Int gather_row(const long long* from, Int32 at, Mask on)
    VOPGEN_GIVES(Int, lanes::gather(from, at.raw[r], on.raw[r]))

// An index beyond 32 bits is out of any table's range, and must not wrap into it.
VOPGEN_PRIMITIVE Int32 place(Int at) { return narrowed(select(shift_right_unsigned(at, 31) == 0, at, -1LL)); }

template <class T> VOPGEN_PRIMITIVE T gathered(Table table, Int32 at, Mask on) {
    T value;
    VOPGEN_UNROLLED for (int c = 0; c < count<T>; ++c) set(value, c, gather_row(table.row(c), at, on));
    return value;
}

}  // namespace cells

template <class T> struct Uniform {
    long long parts[cells::count<T>];
    VOPGEN_PRIMITIVE T get() const {
        T value;
        VOPGEN_UNROLLED for (int c = 0; c < cells::count<T>; ++c) cells::set(value, c, parts[c]);
        return value;
    }
    VOPGEN_PRIMITIVE void set(const T& value) {
        VOPGEN_UNROLLED for (int c = 0; c < cells::count<T>; ++c) parts[c] = shared(cells::of(value, c));
    }
};

template <class T> VOPGEN_PRIMITIVE void load_column(Table column, int first, T& value) {
    if (!column.is_long) {
        return bits32::load_column(column, first, static_cast<cells::Narrow<T>&>(cells::Widening(value)));
    }
    VOPGEN_UNROLLED for (int c = 0; c < cells::count<T>; ++c) cells::set(value, c, cells::load(column.row(c) + first));
}
template <int changed, class T> VOPGEN_PRIMITIVE void store_column(Table column, int first, const T& value) {
    if (!column.is_long) return bits32::store_column<changed>(column, first, narrowed(value));
    VOPGEN_UNROLLED for (int c = 0; c < cells::count<T>; ++c) {
        if (changed >> c & 1) cells::store(column.row(c) + first, cells::of(value, c));
    }
}
template <int changed, int size> VOPGEN_PRIMITIVE void copy_others(Table from, Table to, int first) {
    if (!from.is_long) return bits32::copy_others<changed, size>(from, to, first);
    if (from.data == to.data) return;
    for (int c = 0; c < size; ++c) {
        if (!(changed >> c & 1)) cells::store(to.row(c) + first, cells::load(from.row(c) + first));
    }
}

template <class T> VOPGEN_PRIMITIVE T gather(Table table, Int at, Mask active = true) {
    const Int32 place = cells::place(at);
    return table.is_long ? cells::gathered<T>(table, place, active & holds(table, place))
        : widened(bits32::gather<cells::Narrow<T>>(table, place, active));
}
template <class T> VOPGEN_PRIMITIVE T gather(Table table, long long at) {
    if (at < 0 || at >= table.size) return T{};
    if (!table.is_long) return widened(bits32::gather<cells::Narrow<T>>(table, int(at)));
    T value;
    VOPGEN_UNROLLED for (int c = 0; c < cells::count<T>; ++c) cells::set(value, c, table.row(c)[at]);
    return value;
}
template <class T> VOPGEN_PRIMITIVE T gather_along(Table table, Int a, Int b = 0LL) {
    const long long first = shared(a + b);
    if (VOPGEN_LANES == 1 || first < 0 || first > table.size - VOPGEN_LANES) return gather<T>(table, a + b);
    T value;
    load_column(table, int(first), value);
    return value;
}
template <class T, class... Rest> VOPGEN_PRIMITIVE T fetch(Table table, Rest... rest) {
    return gather<T>(table, rest...);
}

template <class T> VOPGEN_PRIMITIVE T read(Table table, Int at, Mask active) {
    const Int32 place = cells::place(at);
    return table.is_long ? cells::gathered<T>(table, place, active & holds(table, place))
        : widened(bits32::read<cells::Narrow<T>>(table, place, active));
}
template <class T> VOPGEN_PRIMITIVE void write(Table table, Int at, const T& value, Mask active) {
    const Int32 place = cells::place(at);
    if (!table.is_long) return bits32::write(table, place, narrowed(value), active);
    const Mask on = active & holds(table, place);
    VOPGEN_UNROLLED for (int c = 0; c < cells::count<T>; ++c) {
        VOPGEN_EACH_REGISTER(lanes::scatter(table.row(c), place.raw[r], cells::of(value, c).raw[r], on.raw[r]))
    }
}
template <class T> VOPGEN_PRIMITIVE void write_along(Table table, Int at, const T& value, Mask active) {
    write(table, at, value, active);
}
template <class T> VOPGEN_PRIMITIVE void prefetch(Table, Int, const T&) {}
// Only a table of single words can be added to.
VOPGEN_PRIMITIVE Int atomic_add(Table table, Int at, Int amount, Mask active) {
    return widened(bits32::atomic_add(narrowed(table), cells::place(at), narrowed(amount), active));
}
VOPGEN_PRIMITIVE void atomic_max(Table table, Int at, Int value, Mask active) {
    bits32::atomic_max(narrowed(table), cells::place(at), narrowed(value), active);
}
VOPGEN_PRIMITIVE bool stopped(Table table, Int turn, long long skipped) {
    return bits32::stopped(narrowed(table), narrowed(turn), int(skipped));
}

template <int changed, class T>
VOPGEN_PRIMITIVE void store_done(Table column, int first, Int index, const T& value, Mask done) {
    if (first < 0 || VOPGEN_LANES == 1) return write(column, index, value, done);
    T before;
    load_column(column, first, before);
    store_column<changed>(column, first, select(done, value, before));
}
