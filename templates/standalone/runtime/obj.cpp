#include "../support/format.h"
#include "formats.h"

extern "C" {
long long format_rows(char* out, long long begin, long long end, const vgtext::Column*, int count, vgtext::u64 after,
                      int length);
long long format_faces(char* out, long long begin, long long end, const vgtext::Faces*);
long long number_rows(const vgtext::Column*, int count, long long rows, int* table, long long slots, int* numbers,
                      int* firsts);
}

namespace vopgen::standalone {
namespace {

using Columns = vector<vgtext::Column>;

// The first components, with zeros for any that are missing. A detail's stand for every row.
Columns columns_of(const Values& values, int count, bool spreads_one = false) {
    static const int zero = 0;
    Columns columns;
    for (int c = 0; c < count; ++c) {
        const int part = spreads_one && values.width() == 1 ? 0 : c;
        const bool exists = part < values.width();
        const char* const data = reinterpret_cast<const char*>(exists ? values.row(part) : &zero);
        columns.push_back({data, exists && values.owner != DETAIL ? 4 : 0, ' ', 1, exists && values.type == INT});
    }
    return columns;
}

int word_at(const vgtext::Column& column, int row) {
    return *reinterpret_cast<const int*>(column.data + row * column.stride);
}

void write_rows(std::ostream& file, Columns columns, int rows, const string& keyword) {
    columns[0].before_length = length(keyword);
    std::memcpy(&columns[0].before, keyword.data(), keyword.size());
    const Count longest = length(keyword) + length(columns) * (vgtext::longest_number + 1) + 1;
    write_chunks(
        file, rows, [&](int before) { return before * longest; },
        [&](char* out, int begin, int end) {
            return format_rows(out, begin, end, columns.data(), length(columns), '\n', 1);
        });
}

const Values* found_anywhere(const Snapshot& snapshot, Text name) {
    for (const Owner owner : {POINT, VERTEX, PRIMITIVE, DETAIL}) {
        const Values* const values = snapshot.find(owner, name);
        if (values && (length(snapshot.topology->points) || owner == POINT || owner == DETAIL)) return values;
    }
    return nullptr;
}

// OBJ has colours only on points, so those of vertices and primitives are averaged there.
Values averaged(const Values& colours, const Topology& topology, int points) {
    const Words primitives = topology.primitive_of_each_vertex();
    Values means{POINT, colours.name, VECTOR, points, {}};
    for (const vgtext::Column& column : columns_of(colours, 3, true)) {
        Numbers sums(points), uses(points);
        for (int vertex = 0; vertex < length(primitives); ++vertex) {
            const int word = word_at(column, colours.owner == VERTEX ? vertex : primitives[vertex]);
            sums[topology.points[vertex]] += as_number(word, colours.type), ++uses[topology.points[vertex]];
        }
        for (int point = 0; point < points; ++point)
            means.words.push_back(as_word(uses[point] ? sums[point] / uses[point] : 1));
    }
    return means;
}

// Writes the UVs or the normals, and returns each vertex's row among them.
Words write_list(std::ostream& file, const Values* values, const Topology& topology, int points,
                 const string& keyword) {
    if (!values) return {};
    const bool is_by_point = values->owner == POINT || values->owner == DETAIL;
    const int rows = is_by_point ? points : values->count;
    Columns columns = columns_of(*values, 3, true);
    int flat = 0;
    while (keyword == "vt " && flat < rows && !word_at(columns[2], flat)) ++flat;
    if (flat == rows) columns.pop_back();
    if (is_by_point) {
        if (!topology.points.empty()) file << "# " << keyword << "is for each point\n";
        write_rows(file, columns, rows, keyword);
        return topology.points;
    }

    Words slots(rows + rows / 2 + 1), numbers(rows), firsts(rows);
    firsts.resize(
        number_rows(columns.data(), length(columns), rows, slots.data(), length(slots), numbers.data(), firsts.data()));
    vector<Words> distinct;
    for (vgtext::Column& column : columns) {
        distinct.push_back(firsts);
        for (int& each : distinct.back()) each = word_at(column, each);
        column.data = reinterpret_cast<const char*>(distinct.back().data()), column.stride = 4;
    }
    write_rows(file, columns, length(firsts), keyword);
    if (values->owner == VERTEX) return numbers;
    Words by_vertex = topology.primitive_of_each_vertex();
    for (int& each : by_vertex) each = numbers[each];
    return by_vertex;
}

}  // namespace

void write_obj(std::ostream& file, const Snapshot& snapshot, const Values& placed) {
    const Topology& topology = *snapshot.topology;
    const int points = placed.count;
    file << "# written by vopgen\n";
    Columns columns = columns_of(placed, 3);
    Values means{};
    if (const Values* colours = found_anywhere(snapshot, "Cd")) {
        if (colours->owner == VERTEX || colours->owner == PRIMITIVE)
            colours = &(means = averaged(*colours, topology, points));
        for (const vgtext::Column& column : columns_of(*colours, 3, true)) columns.push_back(column);
    }
    write_rows(file, columns, points, "v ");
    if (placed.width() > 3) write_rows(file, columns_of(placed, placed.width()), points, "# value ");
    const Words uvs = write_list(file, found_anywhere(snapshot, "uv"), topology, points, "vt ");
    const Words normals = write_list(file, found_anywhere(snapshot, "N"), topology, points, "vn ");

    const vector<unsigned char> closed(topology.closed.begin(), topology.closed.end());
    const vgtext::Faces faces{topology.offsets.data(), closed.data(), topology.points.data(),
                              uvs.empty() ? nullptr : uvs.data(), normals.empty() ? nullptr : normals.data()};
    write_chunks(
        file, length(closed), [&](int before) { return 35LL * topology.offsets[before]; },
        [&](char* out, int begin, int end) { return format_faces(out, begin, end, &faces); });
    file << "# end of file\n";
}

}  // namespace vopgen::standalone
