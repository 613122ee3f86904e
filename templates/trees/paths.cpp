// Shortest paths over a mesh from some of its points, by Dijkstra's method. This runs on the host for every target.
{% include "prelude/platform.h" %}

namespace vopgen::trees {

{% include "trees/layout.h" %}

struct Paths {
    const Point* positions;
    const int *members, *offsets, *points, *closed, *primitives, *point_offsets,
        *point_vertices;  // as in library/topology.py
    float* distances;  // -1 where no path leads
    int *sources, *heap, *places;
    long long count, crosses_faces;
    long long waiting;

    static constexpr int UNSEEN = -1, SETTLED = -2;  // in place of a place in the heap

    bool precedes(int a, int b) const { return distances[a] < distances[b] || (distances[a] == distances[b] && a < b); }
    void put(int place, int point) { heap[place] = point, places[point] = place; }

    void offer(int point, float distance, int source) {
        int place = places[point];
        if (place == SETTLED || !(distance < float_of(INFINITE_BITS))) return;
        if (place == UNSEEN) place = int(waiting++);
        else if (distance > distances[point] || (distance == distances[point] && source >= sources[point])) return;
        distances[point] = distance, sources[point] = source;
        for (; place && precedes(point, heap[(place - 1) / 2]); place = (place - 1) / 2)
            put(place, heap[(place - 1) / 2]);
        put(place, point);
    }

    int settle() {
        const int first = heap[0], last = heap[--waiting];
        long long place = 0;
        for (long long child; (child = 2 * place + 1) < waiting; place = child) {
            child += child + 1 < waiting && precedes(heap[child + 1], heap[child]);
            if (precedes(last, heap[child])) break;
            put(int(place), heap[child]);
        }
        put(int(place), last);
        places[first] = SETTLED;
        return first;
    }

    // Lays a, b and c flat, with the source beyond the edge from a to b, and offers the straight line if it crosses
    // that.
    void offer_across(int a, int b, int c) {
        if (places[b] != SETTLED || sources[a] != sources[b]) return;
        const Point edge = positions[b] - positions[a], corner = positions[c] - positions[a];
        const double width = __builtin_sqrt(edge.squared()), from_a = distances[a], from_b = distances[b];
        const double x = edge.dot(corner) / width, y = __builtin_sqrt(edge.cross(corner).squared()) / width;
        const double source_x = (from_a * from_a - from_b * from_b + width * width) / (2 * width);
        const double depth = __builtin_sqrt(from_a * from_a - source_x * source_x);
        const double crossing = source_x + (x - source_x) * depth / (depth + y);
        if (crossing >= 0 && crossing <= width)
            offer(c, float(__builtin_sqrt((x - source_x) * (x - source_x) + (y + depth) * (y + depth))), sources[a]);
    }

    void spread_from(int point, int vertex) {
        const int primitive = primitives[vertex], first = offsets[primitive], last = offsets[primitive + 1] - 1;
        const int before = points[vertex > first ? vertex - 1 : closed[primitive] ? last : vertex];
        const int after = points[vertex < last ? vertex + 1 : closed[primitive] ? first : vertex];
        const auto offer_straight = [&](int to) {
            offer(to, distances[point] + __builtin_sqrtf((positions[to] - positions[point]).squared()), sources[point]);
        };
        offer_straight(before), offer_straight(after);
        for (int other = first; other <= last && crosses_faces && closed[primitive]; ++other) {
            if (places[points[other]] == SETTLED) continue;
            offer_straight(points[other]), offer_across(point, before, points[other]),
                offer_across(point, after, points[other]);
        }
    }
};

}  // namespace vopgen::trees

VOPGEN_EXPORT void vopgen_find_paths(vopgen::trees::Paths* paths) {
    for (int point = 0; point < paths->count; ++point) {
        paths->distances[point] = -1, paths->sources[point] = -1, paths->places[point] = paths->UNSEEN;
    }
    for (int point = 0; point < paths->count; ++point)
        if (paths->members[point]) paths->offer(point, 0, point);
    while (paths->waiting) {
        const int point = paths->settle();
        for (int at = paths->point_offsets[point]; at < paths->point_offsets[point + 1]; ++at)
            paths->spread_from(point, paths->point_vertices[at]);
    }
}
