// The convex hull of points with whole coordinates from 0 to 2^30, by Quickhull. Which side of a plane a point is on is
// worked out exactly, so points in one plane or line need no care. This runs on the host for every target.
{% include "prelude/platform.h" %}

namespace {

template <class Number> struct Triple {
    Number x, y, z;
    Triple operator-(Triple other) const { return {x - other.x, y - other.y, z - other.z}; }
};
typedef Triple<long long> Exact;
typedef Triple<double> Rough;

Exact cross(Exact a, Exact b) { return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; }
Rough rough(Exact a) { return {double(a.x), double(a.y), double(a.z)}; }
double dot(Rough a, Rough b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
double squared(Exact a) { return dot(rough(a), rough(a)); }

constexpr int NONE = -1;

struct Point {
    int x, y, z;
    int next;  // of those that wait above the same face
};

// Clockwise from outside. Half-edge `4 * face + k` leaves `corners[k]`.
struct Face {
    Exact normal;
    long long farthest;  // how high the first of those that wait is
    int corners[3], twins[3];
    int waiting;
    bool is_gone;
    unsigned char level, walked;  // a bit for each half-edge
};
static_assert(sizeof(Face) == 64);

struct Hull {
    Point* points;
    Face* faces;
    int *spare, *rim, *leaving;  // gone faces; the half-edges round them, and then the new faces; those by first point
    int count, face_count = 0, spare_count = 0;

    Exact place(int point) const { return {points[point].x, points[point].y, points[point].z}; }
    int& twin(int hedge) const { return faces[hedge >> 2].twins[hedge & 3]; }
    int corner(int hedge) const { return faces[hedge >> 2].corners[hedge & 3]; }
    static int after(int hedge) { return (hedge & 3) == 2 ? hedge - 2 : hedge + 1; }
    void join(int a, int b) const { twin(a) = b, twin(b) = a; }

    // In units of 2^32, rounded up, so that it is over 0 just where the point is outside.
    long long height(const Face& face, int point) const {
        const Exact n = face.normal, d = place(point) - place(face.corners[0]);
        return (__int128(n.x) * d.x + __int128(n.y) * d.y + __int128(n.z) * d.z + 0xFFFFFFFF) >> 32;
    }

    int add(int a, int b, int c) {
        const int number = spare_count ? spare[--spare_count] : face_count++;
        faces[number] = {cross(place(c) - place(a), place(b) - place(a)), 0, {a, b, c}, {}, NONE, false, 0, 0};
        return number;
    }

    bool offer(int number, int point) {
        Face& face = faces[number];
        const long long high = height(face, point);
        if (high <= 0) return false;
        int& before = high > face.farthest ? face.waiting : points[face.waiting].next;
        points[point].next = before, before = point;
        face.farthest = high > face.farthest ? high : face.farthest;
        return true;
    }

    template <class Measure> int most(Measure measure) const {
        int best = 0;
        double size = measure(0);
        for (int point = 1; point < count; ++point)
            if (const double own = measure(point); own > size) best = point, size = own;
        return best;
    }

    // With a large tetrahedron, unless the points lie in a plane.
    bool start() {
        const int a = most([&](int p) { return squared(place(p) - place(0)); });
        int b = most([&](int p) { return squared(place(p) - place(a)); });
        int c = most([&](int p) { return squared(cross(place(p) - place(a), place(b) - place(a))); });
        const Rough normal = rough(cross(place(c) - place(a), place(b) - place(a)));
        const auto above = [&](int p) { return dot(normal, rough(place(p) - place(a))); };
        const int d = most([&](int p) { return above(p) * above(p); });
        if (above(d) * above(d) <= 16 * dot(normal, normal)) return false;
        if (const int held = b; above(d) > 0) b = c, c = held;
        add(a, b, c), add(b, a, d), add(c, b, d), add(a, c, d);
        for (int k = 0; k < 3; ++k) join(k, 4 * k + 4), join(4 * k + 5, 4 * ((k + 2) % 3) + 6);
        for (int point = 0; point < count; ++point)
            for (int face = 0; face < 4 && !offer(face, point);) ++face;
        return true;
    }

    // Replaces the faces that the farthest point above one can see by a cone from that point.
    void raise(int first) {
        const int apex = faces[first].waiting, seen = spare_count;
        int edges = 0, orphans = NONE;
        faces[spare[spare_count++] = first].is_gone = true;
        for (int at = seen; at < spare_count; ++at) {
            const Face& face = faces[spare[at]];
            for (int k = 0; k < 3; ++k) {
                Face& other = faces[face.twins[k] >> 2];
                if (other.is_gone) continue;
                if (height(other, apex) > 0) other.is_gone = true, spare[spare_count++] = face.twins[k] >> 2;
                else rim[edges++] = face.twins[k];
            }
            for (int point = face.waiting, next; point != NONE; point = next)
                next = points[point].next, points[point].next = orphans, orphans = point;
        }
        for (int* edge = rim; edge < rim + edges; ++edge) {
            const int from = corner(after(*edge)), face = leaving[from] = add(from, corner(*edge), apex);
            join(4 * face, *edge), *edge = face;
        }
        for (int at = 0; at < edges; ++at) join(4 * rim[at] + 1, 4 * leaving[faces[rim[at]].corners[1]] + 2);
        for (int point = orphans, next, at = 0; point != NONE; point = next) {  // each starts where the last one went
            next = points[point].next;
            for (int left = point == apex ? 0 : edges; left && !offer(rim[at], point); --left) at = at ? at - 1 : edges - 1;
        }
    }

    void grow() {
        for (bool has_grown = true; has_grown;) {
            has_grown = false;
            for (int face = 0; face < face_count; ++face)
                if (!faces[face].is_gone && faces[face].waiting != NONE) raise(face), has_grown = true;
        }
    }

    // Whether the faces on both sides of an edge lie in one plane, to within a distance and an angle.
    bool is_level(int hedge, double distance, double angle) const {
        const int other = twin(hedge);
        const Rough a = rough(faces[hedge >> 2].normal), b = rough(faces[other >> 2].normal);
        const double aa = dot(a, a), bb = dot(b, b), ab = dot(a, b);
        if (ab <= 0 || ab * ab < aa * bb * (1 - angle * angle)) return false;
        const Rough across = rough(place(corner(after(after(other)))) - place(corner(after(after(hedge)))));
        return dot(a, across) * dot(a, across) < distance * distance * aa &&
               dot(b, across) * dot(b, across) < distance * distance * bb;
    }

    // The polygons that level faces make together, without the points that lie on their edges.
    int outline(double distance, double angle, int* sizes, int* corners) {
        for (int number = 0; number < face_count; ++number)
            for (int hedge = 4 * number; hedge < 4 * number + 3 && !faces[number].is_gone; ++hedge)
                if (const int other = twin(hedge); hedge < other && is_level(hedge, distance, angle))
                    faces[number].level |= 1 << (hedge & 3), faces[other >> 2].level |= 1 << (other & 3);
        int polygons = 0;
        for (int number = 0; number < face_count; ++number) {
            for (int first = 4 * number; first < 4 * number + 3 && !faces[number].is_gone; ++first) {
                if ((faces[number].level | faces[number].walked) >> (first & 3) & 1) continue;
                const int* const begin = corners;
                for (int hedge = first; !(faces[hedge >> 2].walked >> (hedge & 3) & 1);) {
                    faces[hedge >> 2].walked |= 1 << (hedge & 3);
                    const Exact back = place(corner(hedge));
                    for (hedge = after(hedge); faces[hedge >> 2].level >> (hedge & 3) & 1;) hedge = after(twin(hedge));
                    if (squared(cross(place(corner(hedge)) - back, place(corner(after(hedge))) - back)) > 0)
                        *corners++ = corner(hedge);
                }
                if (corners > begin) sizes[polygons++] = int(corners - begin);
            }
        }
        return polygons;
    }
};

}  // namespace

// `room` has 36 ints for each point, `sizes` 2 and `corners` 6. It returns how many polygons there are: 0 if it is flat.
VOPGEN_EXPORT int vopgen_hull(Point* points, int count, int* room, double distance, double angle, int* sizes, int* corners) {
    int* const lists = room + 32LL * count;
    Hull hull{points, reinterpret_cast<Face*>(room), lists, lists + 2LL * count, lists + 3LL * count, count};
    if (!hull.start()) return 0;
    hull.grow();
    return hull.outline(distance, angle, sizes, corners);
}
