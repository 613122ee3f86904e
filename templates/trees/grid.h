// Lists of points from a grid, a query a thread. Where the grid does not suit a query, the search gives up and says why,
// and vopgen/runtime/grids.py runs the step again with other cells or with a tree.
constexpr int MOST_CANDIDATES = 2048;  // for one query, beyond which a tree is quicker
constexpr int GROUP = 4;  // candidates that are read at once; some may lie past the end of their stretch

VOPGEN_PRIMITIVE Rank rank_among(const float4* points, int at, const Point& p) {
    const float4 other = __ldg(points + at);
    return rank_of((p - Point{other.x, other.y, other.z}).squared(), bits_of(other.w));
}

// The best few, in order, in registers. A rank is kept in halves, or the compiler would compare each twice.
template <int MOST> struct FewBest {
    float away[MOST];  // from the worst; those beyond `most` are 0, which nothing beats
    int items[MOST];
    const int most;

    VOPGEN_PRIMITIVE FewBest(Rank within, int most) : most(most) {
        VOPGEN_UNROLLED for (int at = 0; at < MOST; ++at)
            away[at] = at < most ? how_far(within) : 0, items[at] = at < most ? NO_ITEM : 0;
    }
    VOPGEN_PRIMITIVE float bound() const { return away[0]; }
    VOPGEN_PRIMITIVE void insert(Rank rank) {
        bool beats = rank < rank_of(away[0], items[0]);
        VOPGEN_UNROLLED for (int at = 0; at < MOST; ++at) {
            const int next = (at + 1) % MOST;
            const bool beats_next = next && rank < rank_of(away[next], items[next]);
            if (beats) away[at] = beats_next ? away[next] : how_far(rank), items[at] = beats_next ? items[next] : item_of(rank);
            beats = beats_next;
        }
    }
    // Threads first pick out their candidates, roughly and with a margin, so that they then insert together.
    VOPGEN_PRIMITIVE bool take(const float4* points, int count, const Point& p) {
        VOPGEN_ROLLED for (; count > 0; points += 32, count -= 32) {
            const float beyond = __fmaf_rn(bound(), 1 + 0x1p-20f, 0x1p-140f);
            const float4* group = points;
            unsigned close = 0;
            int unread = 32;
            VOPGEN_ROLLED for (; unread > greater(32 - count, 0); unread -= GROUP, group += GROUP) {
                VOPGEN_UNROLLED for (int at = 0; at < GROUP; ++at) {
                    const float4 other = __ldg(group + at);
                    const Point gap = p - Point{other.x, other.y, other.z};
                    const float over = __fmaf_rn(gap.x, gap.x, __fmaf_rn(gap.y, gap.y, __fmaf_rn(gap.z, gap.z, -beyond)));
                    close = __funnelshift_l(bits_of(over), close, 1);
                }
            }
            close = (close << unread) & (~0u << greater(32 - count, 0));
            VOPGEN_ROLLED while (close) {
                const int at = __clz(close);
                close ^= 0x80000000u >> at, insert(rank_among(points, at, p));
            }
        }
        return true;
    }
    VOPGEN_PRIMITIVE int list(const Room& room) const {
        int count = 0;
        VOPGEN_UNROLLED for (int at = MOST - 1; at >= 0; --at) {
            if (at >= most || items[at] == NO_ITEM) continue;
            if (count < room.words) room[count] = items[at];
            ++count;
        }
        return count;
    }
};

// Any number, as long as no more than a pile holds are found.
struct ManyBest {
    Pile pile;
    const int most;

    VOPGEN_PRIMITIVE float bound() const { return how_far(pile.to_beat); }
    VOPGEN_PRIMITIVE bool take(const float4* points, int count, const Point& p) {
        VOPGEN_ROLLED for (; count > 0; points += GROUP, count -= GROUP) {
            VOPGEN_UNROLLED for (int at = 0; at < GROUP; ++at) {
                const Rank rank = rank_among(points, at, p);
                if ((rank < pile.to_beat) & (at < count)) pile.ranks[pile.count++] = rank;
            }
            if (pile.count < pile.most + pile.slack()) continue;
            if (most > SHORT_LIST) return false;
            pile.thin();
        }
        return true;
    }
    VOPGEN_PRIMITIVE int list(const Room& room) {
        pile.most = most, pile.list(room);
        return lesser(pile.count, most);
    }
};

// The one best, which it lists as its number plus 1.
struct OneBest {
    Rank best;

    VOPGEN_PRIMITIVE float bound() const { return how_far(best); }
    VOPGEN_PRIMITIVE bool take(const float4* points, int count, const Point& p) {
        VOPGEN_ROLLED for (int at = 0; at < count; at += 2)
            best = lesser(best, lesser(rank_among(points, at, p), rank_among(points, lesser(at + 1, count - 1), p)));
        return true;
    }
    VOPGEN_PRIMITIVE int list(const Room&) const { return item_of(best) == NO_ITEM ? 0 : item_of(best) + 1; }
};

// The columns beside a query's own, on one axis. A code is 0 for its own, 1 for the nearer and 3 for the other.
struct Sides {
    int way;  // to the nearer
    float nearer, farther;  // squared
    VOPGEN_PRIMITIVE Sides(float in) : way(in < 0.5f ? -1 : 1) {
        const float gap = fminf(in, 1 - in);
        nearer = fmaxf(gap - Cells::MARGIN, 0), farther = 1 - Cells::MARGIN - gap;
        nearer *= nearer, farther *= farther;
    }
    VOPGEN_PRIMITIVE float gap(unsigned code) const { return code & 2 ? farther : code & 1 ? nearer : 0; }
    VOPGEN_PRIMITIVE int step(unsigned code) const { return (int(code << 30) >> 30) * way; }
};

// Hands `best` each stretch of points that may be within its bound. Returns how many it lists, or -1 in a crowd.
template <class Best>
VOPGEN_PRIMITIVE int scan_columns(const Table& grid, const Cells& cells, const Point& p, Best best, const Room& room) {
    const int* const starts = starts_of(grid, __ldg(grid.data + 1));
    const Point at = cells.place(p);
    const int x = floor_of(at.x), y = floor_of(at.y);
    const Sides x_sides(at.x - x), y_sides(at.y - y);
    int left = MOST_CANDIDATES;
    VOPGEN_ROLLED for (Rank codes = 0x1fd7c35410; codes != 1; codes >>= 4) {  // for x and y, the nearest column first
        const float spare = best.bound() * (cells.scale * cells.scale) - x_sides.gap(codes) - y_sides.gap(codes >> 2);
        if (spare < 0) continue;
        const float half = __fmaf_rn(spare, rsqrtf(fmaxf(spare, 0x1p-40f)), Cells::MARGIN);
        int slice = floor_of((at.z - half) * SLICES);
        VOPGEN_ROLLED for (const int beyond = floor_of((at.z + half) * SLICES) + 1; slice < beyond;) {  // a tile a turn
            const unsigned cell = cells.number(x + x_sides.step(codes), y + y_sides.step(codes >> 2), slice);
            const int length = lesser(beyond - slice, int(TILE - cell % TILE));
            const int first = __ldg(starts + start_of(cell)), count = __ldg(starts + start_of(cell) + length) - first;
            if ((left -= count) < 0 || !best.take(points_of(grid) + first, count, p)) return -1;
            slice += length;
        }
    }
    return best.list(room);
}

VOPGEN_PRIMITIVE bool is_grid(const Table& table) { return table.size && __ldg(table.data) == GRID; }

// What `scan` returns, given the cells and the rank to beat. It returns -1 if it gives up.
template <class Scan> VOPGEN_PRIMITIVE int in_grid(const Table& grid, Point p, float radius, Scan scan) {
    const Rank within = rank_within(p, radius);
    if (!within) return 0;
    GridHeader& header = *reinterpret_cast<GridHeader*>(grid.data);
    const Cells cells = header.cells;
    if (radius * cells.scale <= 1 - 2 * Cells::MARGIN) {
        if (const int found = scan(cells, within); found >= 0) return found;
        header.is_crowded = 1;
    } else if (const int widest = greater(bits_of(radius), 1); widest > *static_cast<volatile int*>(&header.widest)) {
        atomicMax(&header.widest, widest);
    }
    return -1;
}

// As `some_points`, or -1.
VOPGEN_PRIMITIVE int some_from_grid(const Table& grid, Point p, float radius, int most, Room room, Rank* ranks) {
    return most < 1 ? 0 : in_grid(grid, p, radius, [&](const Cells& cells, Rank within) {
        const Pile pile{ranks, within, lesser(most, +SHORT_LIST), 0};
        return most <= 8    ? scan_columns(grid, cells, p, FewBest<8>(within, most), room)
               : most <= 16 ? scan_columns(grid, cells, p, FewBest<16>(within, most), room)
                            : scan_columns(grid, cells, p, ManyBest{pile, most}, room);
    });
}

// As `one_point`, or -2.
VOPGEN_PRIMITIVE int one_from_grid(const Table& grid, Point p, float radius) {
    const auto scan = [&](const Cells& cells, Rank within) { return scan_columns(grid, cells, p, OneBest{within}, {}); };
    return in_grid(grid, p, radius, scan) - 1;
}
