// The data-parallel instructions on the CPU. vopgen/targets/columns.py says what each does. They allocate nothing, and
// share their work among at most `threads` of those that are waiting in vopgen_help.

// A table whose elements have so many components, each of one word or two. Strides count components, not words.
struct Column : vopgen::Table {
    int components, width;

    template <class Cell> Cell* row(long long component) const { return reinterpret_cast<Cell*>(data) + component * stride; }
};

namespace {

constexpr int CHUNK = 8192;  // elements that a thread takes at once

template <class Body> void with_cell(int width, const Body& body) { width == 1 ? body(int()) : body(0LL); }

// Elements in a few parts for each thread, for work that needs a number from each part before it can go on.
struct Parts {
    static constexpr int MOST = 64;
    int total, threads, length, count;

    Parts(int total, int threads) : total(total), threads(threads) {
        const int wanted = threads < 2 ? 1 : least(4 * threads, MOST);
        length = (total / wanted / CHUNK + 1) * CHUNK, count = int((0LL + total + length - 1) / length);
    }
    int begin(int part) const { return part * length; }
    int end(int part) const { return begin(part) + least(length, total - begin(part)); }
    template <class Body> void each(const Body& body) const {
        in_parallel(0, count, 1, threads, [&](int part, int) { body(part, begin(part), end(part)); });
    }
};

// Which elements a compaction keeps.
struct Fates {
    static constexpr int GROUP = 16;
    int threads, places[Parts::MOST + 1];  // that it was made for; and where each part's elements go

    unsigned short* bits() { return reinterpret_cast<unsigned short*>(this + 1); }  // a short for each group
};

// Moves the kept elements of some groups to `to`, and stores nothing from `end` on.
template <class Cell> void close_up(const unsigned short* bits, const Cell* from, Cell* to, Cell* end) {
    constexpr int GROUP = Fates::GROUP;
    typedef Cell Group __attribute__((vector_size(sizeof(Cell) * GROUP), aligned(4)));
    for (; to == from && to < end && *bits == 0xffff; from += GROUP, to += GROUP) ++bits;
    for (; end - to >= GROUP; from += GROUP) {
        const unsigned kept = *bits++;
        if (kept == 0xffff) {
            const Group whole = *reinterpret_cast<const Group*>(from);
            *reinterpret_cast<Group*>(to) = whole;
            to += GROUP;
#if defined(__AVX512F__)
        } else if constexpr (sizeof(Cell) == 4) {
            typedef int Register __attribute__((vector_size(4 * GROUP)));
            const Register whole = *reinterpret_cast<const Group*>(from);
            *reinterpret_cast<Group*>(to) = __builtin_ia32_compresssi512_mask(whole, whole, kept);
            to += __builtin_popcount(kept);
#endif
        } else if (kept) {
            for (int i = 0; i < GROUP; ++i) *to = from[i], to += kept >> i & 1;
        }
    }
    for (; to < end; from += GROUP) {
        for (unsigned kept = *bits++; kept; kept &= kept - 1) *to++ = from[__builtin_ctz(kept)];
    }
}

// Adds `value(j)` at `at[j]` for each j below `count`, if that is below `size`. The indices have spare ones after them.
template <class Number, class Value> void add_in_turn(Number* row, unsigned size, const unsigned* at, int count, Value value) {
    for (int j = 0; j < count; ++j) {
        __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<__UINTPTR_TYPE__>(row) + 4ull * at[j + 48]));
        if (at[j] >= size) continue;
        const Number sum = row[at[j]] += value(j);
        if (__builtin_expect(sum != sum, 0)) *reinterpret_cast<volatile int*>(row + at[j]) = 0x7fc00000;
    }
}

// Lists the indices from `first` below `end` that lie in a range, and where they are. It returns how many there are.
int pick(const unsigned* indices, int first, int end, unsigned low, unsigned length, unsigned* picked, int* places) {
    int count = 0, i = first;
#if defined(__AVX512F__)
    typedef int Lanes __attribute__((vector_size(64)));
    typedef int Loose __attribute__((vector_size(64), aligned(4)));
    for (Lanes place = i + Lanes{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}; end - i >= 16; i += 16, place += 16) {
        typedef unsigned Words __attribute__((vector_size(64)));
        const Lanes at = *reinterpret_cast<const Loose*>(indices + i);
        const unsigned short within = __builtin_ia32_ucmpd512_mask(Lanes(Words(at) - low), Lanes(Words{} + length), 1, 0xffff);
        *reinterpret_cast<Loose*>(picked + count) = __builtin_ia32_compresssi512_mask(at, at, within);
        *reinterpret_cast<Loose*>(places + count) = __builtin_ia32_compresssi512_mask(place, place, within);
        count += __builtin_popcount(within);
    }
#endif
    for (; i < end; ++i) picked[count] = indices[i], places[count] = i, count += indices[i] - low < length;
    return count;
}

{% include "support/bounds.h" %}

{% include "support/interleaving.h" %}

}  // namespace

// `value` has a cell for each component.
VOPGEN_EXPORT void vopgen_fill(const Column* column, const void* value, int threads) {
    with_cell(column->width, [&](auto cell) {
        typedef decltype(cell) Cell;
        in_parallel(0, column->size, CHUNK, threads, [&](int begin, int end) {
            for (int c = 0; c < column->components; ++c) {
                Cell *const to = column->row<Cell>(c), word = static_cast<const Cell*>(value)[c];
                for (int i = begin; i < end; ++i) to[i] = word;
            }
        });
    });
}

// The `count` parts have elements of the same shape as `to`.
VOPGEN_EXPORT void vopgen_join(const Column* to, int at, int last, const vopgen::Table* parts, int count, int threads) {
    const long long width = to->width;
    in_parallel(at, last, 4 * CHUNK, threads, [&](int begin, int end) {
        for (int part = 0, first = at; part < count && first < end; first += parts[part++].size) {
            const int low = greatest(begin, first), high = first + least(end - first, parts[part].size);
            for (long long c = 0; low < high && c < to->components; ++c) {
                const int* const source = parts[part].data + (c * parts[part].stride + low - first) * width;
                __builtin_memcpy(to->data + (c * to->stride + low) * width, source, 4 * width * (high - low));
            }
        }
    });
}

VOPGEN_EXPORT void vopgen_take(const Column* source, const Column* indices, const void* defaults, const Column* taken, int threads) {
    with_cell(source->width, [&](auto cell) {
        typedef decltype(cell) Cell;
        in_parallel(0, indices->size, CHUNK, threads, [&](int begin, int end) {
            const unsigned *const at = indices->row<unsigned>(0), size = source->size;
            unsigned furthest = 0;
            for (int i = begin; i < end; ++i) furthest = greatest(furthest, at[i]);
            for (int c = 0; c < source->components; ++c) {
                const Cell *const from = source->row<Cell>(c), otherwise = static_cast<const Cell*>(defaults)[c];
                Cell* const to = taken->row<Cell>(c);
                if (furthest < size) {
                    for (int i = begin; i < end; ++i) to[i] = from[at[i]];
                } else {
                    for (int i = begin; i < end; ++i) {
                        // A branch would be mispredicted. The mask is an int, since GCC 13.3 gathers wrongly by a wider one.
                        const int inside = -int(at[i] < size);
                        to[i] = (from[int(at[i]) & inside] & inside) | (otherwise & ~inside);
                    }
                }
            }
        });
    });
}

VOPGEN_EXPORT void vopgen_scan(const Column* counts, const Column* offsets, int threads) {
    const Parts parts(counts->size, threads);
    const unsigned* const from = counts->row<unsigned>(0);
    unsigned* const to = offsets->row<unsigned>(0);
    unsigned long long before[Parts::MOST + 1], total = 0;
    if (parts.count > 1) {
        parts.each([&](int part, int begin, int end) {
            unsigned long long sum = 0;
            for (int i = begin; i < end; ++i) sum += from[i];
            before[part + 1] = sum;
        });
    }
    before[0] = 0;
    for (int part = 1; part < parts.count; ++part) before[part] += before[part - 1];
    parts.each([&](int part, int begin, int end) {
        unsigned long long sum = before[part];
        for (int i = begin; i < end; ++i) to[i] = unsigned(sum), sum += from[i];
        if (end == parts.total) total = sum;
    });
    to[parts.total] = total >> 31 ? ~0u : unsigned(total);
}

// Each thread picks out the values for its own part of the column, which keeps their order.
VOPGEN_EXPORT void vopgen_accumulate(const Column* column, int is_float, const Column* indices, const Column* values, int threads) {
    const int count = indices->size, parts = VOPGEN_WIDTH == 16 || threads > 3 ? least(threads, 8) : 1;
    const int varies = -(values->size > 1);
    const unsigned *const at = indices->row<unsigned>(0), size = column->size, length = (size / parts + 16) / 16 * 16;
    const auto add = [&](const unsigned* targets, int found, auto place) {
        for (int c = 0; c < column->components; ++c) {
            const auto add_as = [&](auto* row) {
                const auto* const from = reinterpret_cast<decltype(row)>(values->row<int>(c));
                add_in_turn(row, size, targets, found, [=](int j) { return from[place(j) & varies]; });
            };
            is_float ? add_as(column->row<float>(c)) : add_as(column->row<unsigned>(c));
        }
    };
    const vopgen::StandardArithmetic mode;
    if (parts == 1) return add(at, count, [](int j) { return j; });
    in_parallel(0, parts, 1, threads, [&](int part, int) {
        constexpr int BATCH = 2048;
        unsigned picked[2 * BATCH + 64] = {};
        int places[2 * BATCH + 64];
        for (int first = 0, found = 0; first < count; first += BATCH) {
            found += pick(at, first, least(first + BATCH, count), part * length, length, picked + found, places + found);
            if (found >= BATCH || first + BATCH >= count) add(picked, found, [&](int j) { return places[j]; }), found = 0;
        }
    });
}

// Returns how many flags are 1. `fates` has room for 128 words, and a bit for each flag.
VOPGEN_EXPORT int vopgen_count_kept(const Column* keep, Fates* fates, int threads) {
    static_assert(sizeof(Fates) + 2 <= 4 * 128);
    constexpr int GROUP = Fates::GROUP;
    const Parts parts(keep->size, fates->threads = threads);
    parts.each([&](int part, int begin, int end) {
        const int* const flags = keep->data;
        unsigned short* const bits = fates->bits();
        int left = 0;
        for (int first = begin; first < end; first += GROUP) {
            unsigned kept = 0;
#if defined(__AVX512F__)
            typedef int Group __attribute__((vector_size(4 * GROUP), aligned(4)));
            kept = __builtin_ia32_cmpd512_mask(*reinterpret_cast<const Group*>(flags + first), Group{}, 4, 0xffff);
#else
            for (int i = 0; i < GROUP; ++i) kept |= unsigned(flags[first + i] & 1) << i;
#endif
            if (end - first < GROUP) kept &= (1u << (end - first)) - 1;
            bits[first / GROUP] = static_cast<unsigned short>(kept);
            left += __builtin_popcount(kept);
        }
        fates->places[part + 1] = left;
    });
    fates->places[0] = 0;
    for (int part = 0; part < parts.count; ++part) fates->places[part + 1] += fates->places[part];
    return fates->places[parts.count];
}

// `pairs` has each column, and then where it goes. If that is itself, each of its rows is one thread's work.
VOPGEN_EXPORT void vopgen_move_kept(Fates* fates, const Column* pairs, int count, int threads) {
    const Parts parts(pairs->size, fates->threads);
    int rows = 0;
    for (int pair = 0; pair < count; ++pair) rows += pairs[2 * pair].components;
    in_parallel(0, rows * parts.count, 1, threads, [&](int task, int) {
        const Column* from = pairs;
        int row = task / parts.count;
        for (; row >= from->components; from += 2) row -= from->components;
        const int part = task % parts.count, first = parts.begin(part), is_in_place = from[0].data == from[1].data;
        if (is_in_place && part) return;
        with_cell(from->width, [&](auto cell) {
            auto* const to = from[1].row<decltype(cell)>(row);
            close_up(fates->bits() + first / Fates::GROUP, from->row<decltype(cell)>(row) + first, to + fates->places[part],
                     to + fates->places[is_in_place ? parts.count : part + 1]);
        });
    });
}

// The box around the points numbered in `chosen`, or all points if it is null, as six keys.
VOPGEN_EXPORT void vopgen_bounds(const Column* positions, const Column* chosen, const Column* keys, int threads) {
    const Parts parts((chosen ? chosen : positions)->size, threads);
    int found[Parts::MOST][6];
    parts.each([&](int part, int begin, int end) {
        for (int axis = 0; axis < 3; ++axis) {
            const int* const row = positions->row<int>(axis);
            int low = NO_BOUND, high = NO_BOUND;
            const auto widen = [&](int bits) { low = least(low, low_key(bits)), high = least(high, high_key(bits)); };
            if (chosen) {
                for (int i = begin; i < end; ++i) widen(row[chosen->data[i]]);
            } else {
                // Both bounds are among these three words, unless one of those is a NaN.
                int lowest = row[begin], highest = lowest;
                unsigned last = lowest;
                for (int i = begin; i < end; ++i) lowest = least(lowest, row[i]), highest = greatest(highest, row[i]), last = greatest(last, unsigned(row[i]));
                widen(lowest), widen(highest), widen(int(last));
                if (highest > 0x7f800000 || last > 0xff800000u) for (int i = begin; i < end; ++i) widen(row[i]);
            }
            found[part][axis] = low, found[part][3 + axis] = high;
        }
    });
    for (int key = 0; key < 6; ++key) {
        keys->data[key] = NO_BOUND;
        for (int part = 0; part < parts.count; ++part) keys->data[key] = least(keys->data[key], found[part][key]);
    }
}

VOPGEN_EXPORT void vopgen_interleave(const Column* voxels, int resx, int resy, int resz, int wraps, const Column* copy, int threads) {
    in_parallel(0, copy->size, CHUNK / 2, threads, [=](int begin, int end) {
        const long long stride = voxels->stride, length = resx + 1;
        for (long long row = begin / length; row * length < end; ++row) {
            const int* __restrict from = voxels->data + interleaved_row_from(int(row), resx, resy, resz, wraps);
            int* __restrict to = copy->data + 4 * row * length;
            const auto put = [&](long long at, long long i) {
                to[4 * at] = from[i], to[4 * at + 1] = from[stride + i], to[4 * at + 2] = from[2 * stride + i], to[4 * at + 3] = 0;
            };
            const long long first = begin - row * length, last = end - row * length;
            for (long long i = first > 0 ? first : 0; i < (last < length ? last : resx); ++i) put(i, i);
            if (last >= length) put(resx, interleaved_from(resx, resx, wraps));
        }
    });
}
