// Lists of points on a GPU. A warp's queries lie close together, so it walks the tree once for all of them, and no thread
// waits while another takes a branch of its own. Each piles up whatever may be near enough, and ranks that at the end.

// Whichever threads are at a vote take part in it. They may change from one vote to the next, and may even be at other
// nodes: a vote only ever adds to what a thread would visit alone. Keeping a mask instead is not safe, as a warp that
// has come apart may join up again in other ways. Before sm_80 each goes alone, as the vote on distances is missing.
namespace warp {
#if __CUDA_ARCH__ + 0 >= 800
VOPGEN_PRIMITIVE bool any(bool vote) { return __any_sync(__activemask(), vote); }
VOPGEN_PRIMITIVE unsigned least(unsigned own) { return __reduce_min_sync(__activemask(), own); }
#else
VOPGEN_PRIMITIVE bool any(bool vote) { return vote; }
VOPGEN_PRIMITIVE unsigned least(unsigned own) { return own; }
#endif
}  // namespace warp

// In no order. It holds the best `most` of the points met so far, and some others; all of them rank below `to_beat`.
struct Pile {
    static constexpr int MOST_SLACK = 32, CAPACITY = SHORT_LIST + MOST_SLACK + FAN;
    Rank* ranks;
    Rank to_beat;
    int most, count;

    VOPGEN_PRIMITIVE int slack() const { return lesser(greater(most, FAN), +MOST_SLACK); }

    VOPGEN_PRIMITIVE void add(const Point& p, const int* leaf) {
        const AllPoints points(leaf, 1);
        const float4* const numbers = reinterpret_cast<const float4*>(leaf);
        const float4 low = __ldg(numbers), high = __ldg(numbers + 1);
        const float items[FAN] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
        VOPGEN_UNROLLED for (int at = 0; at < FAN; ++at) {
            const Rank rank = rank_of((p - points.rows[at]).squared(), bits_of(items[at]));
            if (rank < to_beat) ranks[count++] = rank;
        }
    }

    // Lowers `to_beat` by bisection until few more than `most` are left.
    VOPGEN_PRIMITIVE void thin() {
        if (count < most) return;
        Rank low = 0, high = 0, step = Rank(1) << 54;  // about two thirds of the squared distance
        for (int i = 0; i < count; ++i) high = greater(high, ranks[i] + 1);
        for (int left = count; left > most + slack() / 4; step = lesser(2 * step, Rank(1) << 62)) {
            const Rank middle = high - lesser(step, (high - low) / 2);
            int below = 0;
            for (int i = 0; i < count; ++i) below += ranks[i] < middle;
            if (below >= most) high = middle, left = below;
            else low = middle;
        }
        const int before = count;
        count = 0, to_beat = high;
        for (int i = 0; i < before; ++i) if (ranks[i] < high) ranks[count++] = ranks[i];
    }

    // A point's place is the number of those that beat it. It returns what the places lack of adding up.
    template <class Beats> VOPGEN_PRIMITIVE int place(const Room& room, Beats beats) const {
        const int end = lesser(lesser(most, count), room.words);
        int lack = count * (count - 1) / 2;
        for (int first = 0; first < count; first += FAN) {
            Rank own[FAN];
            int places[FAN] = {};
            VOPGEN_UNROLLED for (int at = 0; at < FAN; ++at) own[at] = ranks[lesser(first + at, count - 1)];
            for (int i = 0; i < count; ++i) {
                VOPGEN_UNROLLED for (int at = 0; at < FAN; ++at) places[at] += beats(ranks[i], own[at]);
            }
            VOPGEN_UNROLLED for (int at = 0; at < FAN; ++at) {
                if (first + at >= count) continue;
                if (places[at] < end) room[places[at]] = item_of(own[at]);
                lack -= places[at];
            }
        }
        return lack;
    }
    // The distances alone will do, unless some are equal.
    VOPGEN_PRIMITIVE void list(const Room& room) const {
        if (!place(room, [](Rank a, Rank b) { return (unsigned(a >> 32) - unsigned(b >> 32)) >> 31; })) return;
        place(room, [](Rank a, Rank b) { return a < b; });
    }
};

// The children of a node that some thread may need, nearest first: four bits each, of which the highest is set.
VOPGEN_PRIMITIVE unsigned children_in_order(const int* node, const Point& p, Rank to_beat) {
    const AllPoints low(node, 1), high(node, 4);
    unsigned turns[FAN], order = 0;
    VOPGEN_UNROLLED for (int at = 0; at < FAN; ++at) {
        const unsigned away = bits_of(to_box(p, low.rows[at], high.rows[at]));
        turns[at] = warp::least(away <= unsigned(to_beat >> 32) ? (away & unsigned(-FAN)) | at : ~0u);
    }
    VOPGEN_UNROLLED for (int at = 0; at < FAN; ++at) {
        int place = 0;
        VOPGEN_UNROLLED for (int other = 0; other < FAN; ++other) place += turns[other] < turns[at];
        if (turns[at] != ~0u) order |= unsigned(FAN | at) << 4 * place;
    }
    return order;
}

// Lists the points and returns how many they are. If there is no room for that, it returns more words than there are.
VOPGEN_CALLED int some_points(const Table tree, Point p, float radius, int most, Room room, Rank* ranks) {
    Pile pile{ranks, most > 0 ? rank_within(p, radius) : 0, greater(lesser(most, +SHORT_LIST), 1), 0};
    const int* const words = tree.data;
    const int root = words[0];
    unsigned orders[MOST_LEVELS];
    const int* node = words + words[1 + root];
    unsigned order = children_in_order(node, p, pile.to_beat);
    for (int level = root, block = 0; order || level < root;) {
        if (!order) {
            order = orders[++level], block /= FAN;
            node = words + words[1 + level] + block * (NODE_ROWS * FAN);
            continue;
        }
        const int child = order & (FAN - 1);
        order >>= 4;
        const float away = to_box(p, points_at(node + child, 1), points_at(node + child, 4));
        const int least = __ldg(node + child);
        if (!warp::any(rank_of(away, least) < pile.to_beat) || least == NO_ITEM) continue;
        if (level > 1) {
            orders[level--] = order, block = block * FAN + child;
            node = words + words[1 + level] + block * (NODE_ROWS * FAN);
            order = children_in_order(node, p, pile.to_beat);
            continue;
        }
        pile.add(p, words + words[1] + (block * FAN + child) * (POINT_ROWS * FAN));
        if (most > SHORT_LIST && pile.count > SHORT_LIST) pile.to_beat = 0, pile.count = -1;
        if (warp::any(pile.count >= pile.most + pile.slack()) && most <= SHORT_LIST) pile.thin();
    }
    if (pile.count < 0) return many_points(tree, p, radius, most, room);
    pile.list(room);
    return lesser(pile.count, pile.most);
}
