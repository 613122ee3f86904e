// The tables that follow from a topology, for geometry whose topology changes. Others' come from the data folder.
#include <numeric>

#include "geometry.h"

namespace vopgen::standalone {
namespace {

struct Lists {
    Words offsets, values;
};

// For each of `count` owners, its members in increasing order, once each.
Lists lists_of(const Words& owners, const Words& members, int count) {
    Words ends(count + 1), sorted(members.size());
    for (const int owner : owners) ++ends[owner + 1];
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    for (int at = 0; at < length(owners); ++at) sorted[ends[owners[at]]++] = members[at];
    Lists lists{{0}, {}};
    for (int owner = 0; owner < count; ++owner) {
        const auto begin = sorted.begin() + (owner ? ends[owner - 1] : 0), end = sorted.begin() + ends[owner];
        std::sort(begin, end);
        std::unique_copy(begin, end, std::back_inserter(lists.values));
        lists.offsets.push_back(length(lists.values));
    }
    return lists;
}

Lists point_vertices(const Topology& topology, int points) {
    Words vertices(topology.points.size());
    std::iota(vertices.begin(), vertices.end(), 0);
    return lists_of(topology.points, vertices, points);
}

// Calls `visit` with each vertex and the next one along its primitive.
template <class Visit> void each_half_edge(const Topology& topology, Visit visit) {
    for (int primitive = 0; primitive < length(topology.closed); ++primitive) {
        const int first = topology.offsets[primitive], last = topology.offsets[primitive + 1] - 1;
        for (int vertex = first; vertex < last; ++vertex) visit(vertex, vertex + 1);
        if (topology.closed[primitive] && first < last) visit(last, first);
    }
}

Lists point_neighbours(const Topology& topology, int points) {
    Words owners, members;
    each_half_edge(topology, [&](int from, int to) {
        const int a = topology.points[from], b = topology.points[to];
        if (a != b) owners.push_back(a), members.push_back(b), owners.push_back(b), members.push_back(a);
    });
    return lists_of(owners, members, points);
}

}  // namespace

Words Topology::primitive_of_each_vertex() const {
    Words primitives;
    for (int primitive = 0; primitive < length(closed); ++primitive)
        primitives.resize(offsets[primitive + 1], primitive);
    return primitives;
}

Words topology_table(const Topology& topology, const string& part, int points) {
    if (part == "primitives") return topology.primitive_of_each_vertex();
    if (part == "point_offsets") return point_vertices(topology, points).offsets;
    if (part == "point_vertices") return point_vertices(topology, points).values;
    return part == "offsets" ? topology.offsets : part == "points" ? topology.points : topology.closed;
}

Words connectivity_table(const Topology& topology, const string& name, const string& field, int points) {
    const auto part = [&](const Lists& lists) { return field == "offsets" ? lists.offsets : lists.values; };
    if (name == "vertex_point") return topology.points;
    if (name == "vertex_primitive") return topology.primitive_of_each_vertex();
    if (name == "primitive_points") return field == "offsets" ? topology.offsets : topology.points;
    if (name == "point_vertices") return part(point_vertices(topology, points));
    if (name == "point_primitives") return part(lists_of(topology.points, topology.primitive_of_each_vertex(), points));
    if (name == "point_neighbours") return part(point_neighbours(topology, points));
    Words linked(topology.points.size(), -1);
    const bool is_forwards = name == "vertex_after" || name == "vertex_next";
    const auto link = [&](int from, int to) { linked[is_forwards ? from : to] = is_forwards ? to : from; };
    if (name == "vertex_after" || name == "vertex_before") {
        each_half_edge(topology, link);
    } else {
        const Words order = point_vertices(topology, points).values;
        for (int at = 1; at < length(order); ++at) {
            if (topology.points[order[at - 1]] == topology.points[order[at]]) link(order[at - 1], order[at]);
        }
    }
    return linked;
}

Words pieces_table(const Topology& topology, Owner positions_owner) {
    constexpr int TRIANGLE = -1, SEGMENT = -2;
    Words pieces;
    for (int primitive = 0; primitive < length(topology.closed); ++primitive) {
        const int first = topology.offsets[primitive], sides = topology.sides(primitive);
        const auto corner = [&](int at) { return positions_owner == POINT ? topology.points[first + at] : first + at; };
        const bool is_face = topology.closed[primitive] && sides > 2;
        if (is_face && sides > 4) {
            throw Error{VOPGEN_FAILED, "a standalone program cannot search a changing polygon of over four sides"};
        }
        for (int which = 0; is_face && which < sides - 2; ++which) {
            const int fourth = sides == 4 ? corner(3) : TRIANGLE;
            pieces.insert(pieces.end(), {corner(0), corner(1), corner(2), fourth, primitive, which});
        }
        for (int which = 0; !is_face && which < std::max(sides - 1, std::min(sides, 1)); ++which) {
            const int second = corner(std::min(which + 1, sides - 1));
            pieces.insert(pieces.end(), {corner(which), second, second, SEGMENT, primitive, which});
        }
    }
    return pieces;
}

}  // namespace vopgen::standalone
