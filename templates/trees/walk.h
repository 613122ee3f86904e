// Walking a tree for one query, nearest child first. A `Row` holds as many children or items as a register does.
#if defined(__CUDACC__)
constexpr int WIDTH = 1;
typedef float Row;
typedef unsigned WordRow;
VOPGEN_PRIMITIVE float lane(Row row, int) { return row; }
VOPGEN_PRIMITIVE unsigned set_lanes(bool mask) { return mask; }
VOPGEN_PRIMITIVE int first_set(unsigned) { return 0; }
VOPGEN_PRIMITIVE WordRow words_of(Row row) { return bits_of(row); }
VOPGEN_PRIMITIVE WordRow lane_numbers() { return 0; }
VOPGEN_PRIMITIVE unsigned least_lane(WordRow row) { return row; }
VOPGEN_PRIMITIVE Row unchanging(const Row* row) { return __ldg(row); }
// As `lesser` and `greater`, if the first is no NaN; but of 0 and -0, these may give either.
VOPGEN_PRIMITIVE Row least_of(Row a, Row b) { return fminf(a, b); }
VOPGEN_PRIMITIVE Row most_of(Row a, Row b) { return fmaxf(a, b); }
#else
constexpr int WIDTH = VOPGEN_WIDTH;
typedef float Row __attribute__((vector_size(4 * WIDTH)));
typedef unsigned WordRow __attribute__((vector_size(4 * WIDTH)));
typedef int MaskRow __attribute__((vector_size(4 * WIDTH)));
VOPGEN_PRIMITIVE float lane(const Row& row, int at) { return reinterpret_cast<const float*>(&row)[at]; }
VOPGEN_PRIMITIVE unsigned set_lanes(MaskRow mask) {
#if defined(__AVX512F__)
    return __builtin_ia32_cvtd2mask512(mask);
#elif defined(__AVX2__)
    return __builtin_ia32_movmskps256(Row(mask));
#elif defined(__SSE2__)
    return __builtin_ia32_movmskps(Row(mask));
#else
    return (mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8);
#endif
}
VOPGEN_PRIMITIVE int first_set(unsigned lanes) { return __builtin_ctz(lanes); }
VOPGEN_PRIMITIVE WordRow words_of(Row row) { return WordRow(row); }
VOPGEN_PRIMITIVE WordRow lane_numbers() {
    WordRow numbers;
    VOPGEN_UNROLLED for (int at = 0; at < WIDTH; ++at) numbers[at] = at;
    return numbers;
}
VOPGEN_PRIMITIVE unsigned least_lane(WordRow row) {
#if defined(VOPGEN_WIDE_BUILTINS)
    return __builtin_reduce_min(row);
#elif defined(__clang__)
    for (int at = 1; at < WIDTH; ++at) row[0] = lesser<unsigned>(row[0], row[at]);
    return row[0];
#else
    VOPGEN_UNROLLED for (int step = 1; step < WIDTH; step *= 2)
        row = lesser(row, __builtin_shuffle(row, lane_numbers() ^ step));
    return row[0];
#endif
}
VOPGEN_PRIMITIVE Row unchanging(const Row* row) { return *row; }
VOPGEN_PRIMITIVE Row least_of(Row a, Row b) { return lesser(a, b); }
VOPGEN_PRIMITIVE Row most_of(Row a, Row b) { return greater(a, b); }
#endif
VOPGEN_PRIMITIVE Row clamped(Row x, Row low, Row high) { return least_of(most_of(x, low), high); }

typedef Triple<Row> Points;
VOPGEN_PRIMITIVE Row spread(float x) { return x - Row{}; }
VOPGEN_PRIMITIVE Points spread(const Point& p) { return {spread(p.x), spread(p.y), spread(p.z)}; }
VOPGEN_PRIMITIVE Row row_at(const int* block, int row) {
    return unchanging(reinterpret_cast<const Row*>(block + row * FAN));
}
VOPGEN_PRIMITIVE Points points_at(const int* block, int row) {
    return {row_at(block, row), row_at(block, row + 1), row_at(block, row + 2)};
}

// The same for all of a block's places, of which a GPU reads four with one instruction.
struct AllPoints {
    Points rows[FAN / WIDTH];
    VOPGEN_PRIMITIVE AllPoints(const int* block, int row) {
#if defined(__CUDACC__)
        VOPGEN_UNROLLED for (int at = 0; at < FAN; at += 4) {
            const float4* first = reinterpret_cast<const float4*>(block + row * FAN + at);
            const float4 x = __ldg(first), y = __ldg(first + FAN / 4), z = __ldg(first + FAN / 2);
            rows[at] = {x.x, y.x, z.x}, rows[at + 1] = {x.y, y.y, z.y}, rows[at + 2] = {x.z, y.z, z.z},
            rows[at + 3] = {x.w, y.w, z.w};
        }
#else
        VOPGEN_UNROLLED for (int at = 0; at < FAN; at += WIDTH) rows[at / WIDTH] = points_at(block + at, row);
#endif
    }
};

// Rounding never makes this exceed the squared distance to a point in the box, so no result depends on the tree.
VOPGEN_PRIMITIVE Row to_box(const Points& p, const Points& low, const Points& high) {
    return (p - Points{clamped(p.x, low.x, high.x), clamped(p.y, low.y, high.y), clamped(p.z, low.z, high.z)})
        .squared();
}

// How far an item is, which is never negative, and then its number. The lesser rank wins.
typedef unsigned long long Rank;
VOPGEN_PRIMITIVE Rank rank_of(float away, int item) { return Rank(unsigned(bits_of(away))) << 32 | unsigned(item); }
VOPGEN_PRIMITIVE float how_far(Rank rank) { return float_of(int(rank >> 32)); }
VOPGEN_PRIMITIVE int item_of(Rank rank) { return int(rank); }

// What an item must beat to lie within a radius: 0, which none does, if the query makes no sense.
VOPGEN_PRIMITIVE Rank rank_within(const Point& p, float radius) {
    return radius >= 0 && is_finite(p) ? rank_of(lesser(radius * radius, float_of(INFINITE_BITS - 1)), NO_ITEM) : 0;
}

// The turn of one of a block's places is how far it is, with the place in the low bits. This is the first `from` on.
VOPGEN_PRIMITIVE Rank next_turn(const Row* away, unsigned from) {
    WordRow waits = ~WordRow{};
    VOPGEN_UNROLLED for (int at = 0; at < FAN; at += WIDTH)
        waits = lesser(waits, ((words_of(away[at / WIDTH]) & unsigned(-FAN)) | (lane_numbers() + at)) - from);
    return Rank(least_lane(waits)) + from;
}

// A search has a rank `to_beat`, `measure`s how far boxes are at least, and `visit`s leaves.
template <int LEAF_ROWS, class Search> VOPGEN_PRIMITIVE void walk(const Table& tree, Search& search) {
    if (!tree.size || !search.to_beat) return;
    struct alignas(4 * FAN) {
        Row rows[FAN / WIDTH];
    } away[MOST_LEVELS];
    unsigned from[MOST_LEVELS];
    const int* const words = tree.data;
    const auto word = [&](int at) { return lanes::unchanging(words + at); };
    const int root = word(0);
    int level = root + 1, block = 0;
    // Goes to the next child that may hold a better item, if there is one.
    const auto move_on = [&]() {
        for (;;) {
            const Rank turn = next_turn(away[level].rows, from[level]);
            const unsigned reach = unsigned(search.to_beat >> 32);
            if (turn > (reach | (FAN - 1))) {
                if (++level > root) return false;
                block /= FAN;
                continue;
            }
            from[level] = unsigned(turn) + 1;
            const int child = int(turn) & (FAN - 1);
            if (turn + FAN > reach) {
                // So near a tie that the numbers decide, which keeps a heap of duplicates from being searched through.
                const int least = word(word(1 + level) + block * (NODE_ROWS * FAN) + child);
                if (rank_of(reinterpret_cast<const float*>(&away[level])[child], least) >= search.to_beat) continue;
            }
            block = block * FAN + child;
            return true;
        }
    };
    // A turn takes one node and then perhaps one leaf, which of all ways keeps most of a warp's threads together.
    for (bool goes_on = true; goes_on;) {
        if (level > 1) {
            const int* node = words + word(level--) + block * (NODE_ROWS * FAN);
            const AllPoints low(node, 1), high(node, 4);
            VOPGEN_UNROLLED for (int i = 0; i < FAN / WIDTH; ++i)
                away[level].rows[i] = search.measure(low.rows[i], high.rows[i]);
            from[level] = 0, goes_on = move_on();
        }
        if (goes_on && level == 1) {
            search.visit(words + word(1) + block * (LEAF_ROWS * FAN));
            block /= FAN, goes_on = move_on();
        }
    }
}
