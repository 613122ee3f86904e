// Plans for runs of elements: see vopgen/passes/runs.py. Each lane holds the plan of a run in another row.
template <class T> struct Planned {
    int words[VOPGEN_LANES];
    VOPGEN_PRIMITIVE void set(T value) { store_lanes(words, word_of(value, 0)); }
    VOPGEN_PRIMITIVE Uniform<T> in(int lane) const { return { {words[lane]} }; }
};

struct Limits {
    Int length = 0x7fffffff;
    Int row = 0x7fffffff;   // the least divisor that cuts runs
    Int back = 0x7fffffff;  // the least that is added to an element's number, to give the place of a read
    Int room = 0x7fffffff;  // the first element for which a read is past a table's end

    VOPGEN_PRIMITIVE void narrow(Int new_length, Int new_row, Int new_back, Int new_room) {
        length = min(length, new_length), row = min(row, new_row), back = min(back, new_back), room = min(room, new_room);
    }
};

template <class Kernel, class Tables, class Uniforms>
VOPGEN_CALLED void run_unplanned(const Tables& __restrict tables, const Uniforms* __restrict uniforms, int first, int from, int to) {
    Kernel::run(tables, uniforms, first, from, to);
}

// Where a group of lanes would read beyond a table, it does without its plan.
template <class Kernel, class Tables, class Uniforms>
VOPGEN_PRIMITIVE void run_by_plans(const Tables& tables, const Uniforms* uniforms, int begin, int end) {
    const Tables own = tables;  // so that no store is taken to change them
    typename Kernel::Plan plan;
    const int row = shared(Kernel::work_out(tables, uniforms, plan, begin).row);
    if (row < {{ shortest_row }} || tables.uniforms.size > 1) return run_unplanned<Kernel>(tables, uniforms, begin, begin, end);
    for (long long start = begin - begin % row; start < end; start += 1LL * row * VOPGEN_LANES) {
        const Int rows = min(lane_numbers(), int((end - 1 - start) / row)), starts = int(start) + rows * row;
        const Int ends = starts + min(end - starts, row);
        for (Int from = select(rows == lane_numbers(), max(starts, begin), ends); any(from < ends);) {
            const Limits limits = Kernel::work_out(tables, uniforms, plan, from);
            const Int first = from - ((from - begin) & (VOPGEN_LANES - 1)), left = min(limits.length, ends - from);
            const Mask is_early = limits.back < -first, is_safe = ~is_early & (from < limits.room);
            const Int early = min(~(first + limits.back), 1 << 30) | (VOPGEN_LANES - 1);
            const Int to = from + min(left, select(is_safe, limits.room - from, select(is_early, early + 1 + first - from, left)));
            Planned<Int> firsts, froms, tos;
            firsts.set(first), froms.set(from), tos.set(to);
            for (auto lanes = bits_set(from < ends), safe = bits_set(is_safe); lanes; lanes &= lanes - 1) {
                const int lane = __builtin_ctzll(lanes);
                if (__builtin_expect(safe >> lane & 1, 1)) Kernel::run(own, uniforms, firsts.words[lane], froms.words[lane], tos.words[lane], plan, lane);
                else run_unplanned<Kernel>(tables, uniforms, firsts.words[lane], froms.words[lane], tos.words[lane]);
            }
            from = to;
        }
    }
}
