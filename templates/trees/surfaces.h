// The nearest place on some pieces, and the first that a ray meets. A piece is a triangle, or a segment whose last two
// corners are the same. Ties go to the lower number.

// vopgen/library/surfaces.py reads these words. The place is a + s (b - a) + t (c - a).
struct Hit {
    int piece;  // plus one, so that 0 is a miss
    float away, s, t, facing;
    Point place;
};

struct Pieces {
    Points a, b, c;
    VOPGEN_PRIMITIVE explicit Pieces(const int* leaf)
        : a(points_at(leaf, 1)), b(points_at(leaf, 4)), c(points_at(leaf, 7)) {}
    VOPGEN_PRIMITIVE Points low() const { return a.lower(b).lower(c); }
    VOPGEN_PRIMITIVE Points high() const { return a.upper(b).upper(c); }
    VOPGEN_PRIMITIVE Points at(Row s, Row t) const {
        return (a + (b - a) * s + (c - a) * t).upper(low()).lower(high());
    }
};

VOPGEN_PRIMITIVE Row within_unit(Row x) { return lesser(greater(Row{}, x), spread(1.0f)); }  // NaN becomes 0

// Keeps the best of the `lanes` whose rank is at least `from`.
VOPGEN_PRIMITIVE void keep_best(unsigned lanes, const int* leaf, Row away, Row s, Row t, Row facing, Rank from,
                                Rank& to_beat, Hit& hit) {
    int best = -1;
    for (; lanes; lanes &= lanes - 1) {
        const int at = first_set(lanes);
        const Rank rank = rank_of(lane(away, at), leaf[at]);
        const bool wins = (rank >= from) & (rank < to_beat);
        best = wins ? at : best, to_beat = wins ? rank : to_beat;
    }
    if (best < 0) return;
    const Points place = Pieces(leaf).at(s, t);
    hit = {leaf[best] + 1, lane(away, best),   lane(s, best),
           lane(t, best),  lane(facing, best), {lane(place.x, best), lane(place.y, best), lane(place.z, best)}};
}

#if defined(__CUDACC__)
// Each thread picks out its own pieces, nearest first, so that a warp's threads then try theirs together.
template <class Search> VOPGEN_PRIMITIVE void visit_pieces(Search& search, const int* leaf) {
    const AllPoints a(leaf, 1), b(leaf, 4), c(leaf, 7);
    float away[FAN];
    VOPGEN_UNROLLED for (int at = 0; at < FAN; ++at) {
        const float least = search.measure(a.rows[at], b.rows[at], c.rows[at], row_at(leaf + at, 10));
        away[at] = a.rows[at].x == a.rows[at].x ? least : float_of(INFINITE_BITS);
    }
    for (Rank turn = 0; (turn = next_turn(away, unsigned(turn))) <= (search.to_beat >> 32 | (FAN - 1)); ++turn)
        search.try_pieces(leaf + turn % FAN);
}
#else
template <class Search> VOPGEN_PRIMITIVE void visit_pieces(Search& search, const int* leaf) {
    for (int at = 0; at < FAN; at += WIDTH) search.try_pieces(leaf + at);
}
#endif

{{ formula("on_triangle") }}

struct PlaceSearch {
    Points p;
    Rank to_beat;
    Hit hit;

    VOPGEN_PRIMITIVE Row measure(const Points& low, const Points& high) const { return to_box(p, low, high); }
#if defined(__CUDACC__)
    // No place on a piece is nearer than all its corners are along some direction. Towards its middle, that is a much
    // closer bound than its box gives. The margin is well above the rounding, both here and in `try_pieces`.
    VOPGEN_PRIMITIVE float measure(Point a, Point b, Point c, float) const {
        const auto dot = [](Point u, Point v) { return __fmaf_rn(u.x, v.x, __fmaf_rn(u.y, v.y, u.z * v.z)); };
        const auto size = [](Point v) { return fabsf(v.x) + fabsf(v.y) + fabsf(v.z); };
        a = a - p, b = b - p, c = c - p;
        const Point sum = a + b + c, towards = sum * rsqrtf(dot(sum, sum) + 0x1p-100f);
        const float along = fminf(fminf(dot(a, towards), dot(b, towards)), dot(c, towards));
        const float least = fmaxf(__fmaf_rn(size(p) + 0x1p-40f + size(a) + size(b) + size(c), -0x1p-19f, along), 0);
        return least * least;
    }
#endif
    VOPGEN_PRIMITIVE void visit(const int* leaf) { visit_pieces(*this, leaf); }
    VOPGEN_PRIMITIVE void try_pieces(const int* leaf) {
        const Pieces pieces(leaf);
        if (!set_lanes(to_box(p, pieces.low(), pieces.high()) <= how_far(to_beat))) return;
        const Points &a = pieces.a, &b = pieces.b, &c = pieces.c;
        Row s, t;
        on_triangle(a.x, a.y, a.z, b.x, b.y, b.z, c.x, c.y, c.z, p.x, p.y, p.z, &s, &t);
        const Row away = (p - pieces.at(s, t)).squared();
        keep_best(set_lanes(away <= how_far(to_beat)), leaf, away, s, t, Row{}, 0, to_beat, hit);
    }
};

// How far along a ray is a share of its direction. Triangles are sheared so that the ray runs along an axis, where two
// that share an edge work out the same number for it, and no ray slips between them (Woop, Benthin and Wald, 2013).
struct RaySearch {
    Points origin, direction, inverse;
    int axis;  // along which it runs most
    Rank from, to_beat;
    Hit hit;

    // Where the ray is inside boxes, with a little to spare for rounding. A NaN, of a ray along a face, limits nothing.
    template <Row (*least)(Row, Row)>
    VOPGEN_PRIMITIVE void clip(const Points& low, const Points& high, Row& enters, Row& leaves) const {
        const Points a = low - origin, b = high - origin;
        const auto between = [&](Row to_low, Row to_high, Row scale) {
            enters = most_of(enters, (scale < 0.0f ? to_high : to_low) * scale);
            leaves = least(leaves, (scale < 0.0f ? to_low : to_high) * scale);
        };
        enters = Row{}, leaves = spread(float_of(INFINITE_BITS));
        between(a.x, b.x, inverse.x), between(a.y, b.y, inverse.y), between(a.z, b.z, inverse.z);
        enters *= 1 - 0x1p-19f, leaves *= 1 + 0x1p-19f;
    }
    VOPGEN_PRIMITIVE Row measure(const Points& low, const Points& high) const {
        Row enters, leaves;
        clip<least_of>(low, high, enters, leaves);
        return most_of(enters, spread(how_far(from))) <= leaves ? enters : spread(float_of(INFINITE_BITS));
    }
    VOPGEN_PRIMITIVE Row measure(const Points& a, const Points& b, const Points& c, Row thickness) const {
        const auto low = [&](Row u, Row v, Row w) { return least_of(least_of(u, v), w) - thickness; };
        const auto high = [&](Row u, Row v, Row w) { return most_of(most_of(u, v), w) + thickness; };
        return measure({low(a.x, b.x, c.x), low(a.y, b.y, c.y), low(a.z, b.z, c.z)},
                       {high(a.x, b.x, c.x), high(a.y, b.y, c.y), high(a.z, b.z, c.z)});
    }
    VOPGEN_PRIMITIVE Points turned(const Points& v) const {
        return axis == 0 ? Points{v.y, v.z, v.x} : axis == 1 ? Points{v.z, v.x, v.y} : v;
    }
    VOPGEN_PRIMITIVE Points sheared(const Points& corner) const {
        const Points v = turned(corner - origin), d = turned(direction);
        const Row along = v.z * turned(inverse).z;
        return {v.x - d.x * along, v.y - d.y * along, along};
    }
    VOPGEN_PRIMITIVE void visit(const int* leaf) { visit_pieces(*this, leaf); }
    VOPGEN_PRIMITIVE void try_pieces(const int* leaf) {
        const Pieces pieces(leaf);
        const Row thickness = row_at(leaf, 10);
        const Points margin{thickness, thickness, thickness};
        Row enters, leaves;
        clip<lesser<Row>>(pieces.low() - margin, pieces.high() + margin, enters, leaves);
        unsigned lanes = set_lanes(enters <= leaves);
        if (!lanes) return;
        const Points a = sheared(pieces.a), b = sheared(pieces.b), c = sheared(pieces.c);
        const Row u = c.x * b.y - c.y * b.x, v = a.x * c.y - a.y * c.x, w = b.x * a.y - b.y * a.x, area = u + v + w;
        Row s = v / area, t = w / area, away = a.z + (b.z - a.z) * s + (c.z - a.z) * t,
            facing = area * turned(inverse).z;
        unsigned meets = set_lanes(lesser(lesser(u, v), w) >= 0.0f) | set_lanes(greater(greater(u, v), w) <= 0.0f);
        if (const unsigned segments = set_lanes(thickness > 0.0f)) {
            const Points edge = pieces.b - pieces.a, to_origin = origin - pieces.a, across = edge.cross(direction);
            const Row along = within_unit(to_origin.cross(direction).dot(across) / across.squared());
            const Points nearest = edge * along - to_origin;
            const Row reached = nearest.dot(direction) / direction.squared();
            const auto is_segment = thickness > 0.0f;
            s = is_segment ? along : s, t = is_segment ? Row{} : t;
            away = is_segment ? reached : away, facing = is_segment ? Row{} : facing;
            meets = (meets & ~segments) |
                    (segments & set_lanes((nearest - direction * reached).squared() <= thickness * thickness));
        }
        lanes &= meets & set_lanes(away >= 0.0f);
        keep_best(lanes, leaf, lesser(greater(enters, away), leaves), s, t, facing, from, to_beat, hit);
    }
};

VOPGEN_CALLED Hit one_place(const Table tree, Point p, float radius) {
    PlaceSearch search{spread(p), rank_within(p, radius), {}};
    walk<PIECE_ROWS>(tree, search);
    return search.hit;
}

// The first hit, up to `reach`, after that of a piece (plus one) so far along.
VOPGEN_CALLED Hit one_hit(const Table tree, Point origin, Point d, float reach, float after_far, int after_piece) {
    const Point size = d.upper(Point{} - d);
    const int axis = size.x > size.y && size.x > size.z ? 0 : size.y > size.z ? 1 : 2;
    const bool is_ray = is_finite(origin) && is_finite(d) && size.x + size.y + size.z > 0;
    RaySearch search{spread(origin),
                     spread(d),
                     spread(Point{1 / d.x, 1 / d.y, 1 / d.z}),
                     axis,
                     rank_of(after_far, after_piece),
                     is_ray ? rank_of(reach, NO_ITEM) : 0,
                     {}};
    walk<PIECE_ROWS>(tree, search);
    return search.hit;
}
