#include "geometry.h"

namespace vopgen::standalone {
namespace {

string purpose_of(Owner owner, const string& name) { return string("attribute ") + OWNER_NAMES[owner] + " " + name; }

}  // namespace

Words default_of(const string& name, Type type) {
    Words value(size_of(type));
    for (const Default& known : GRAPH.defaults) {
        const int parts = length(known.parts);
        if (name != known.name || type == STRING || is_matrix(type) || (parts > 1 && parts != length(value))) continue;
        for (int c = 0; c < length(value); ++c) value[c] = as_word(known.parts.begin()[c % parts], type);
    }
    return value;
}

Buffer* Geometry::find(Owner owner, const string& name) const {
    for (const Attribute& each : attributes) {
        if (each.owner == owner && each.name == name) return each.buffer.get();
    }
    return nullptr;
}

int Geometry::count(Owner owner) const {
    if (owner == POINT) return find(POINT, "P")->count();
    return owner == DETAIL ? 1 : length(owner == VERTEX ? topology->points : topology->closed);
}

vector<Buffer*> Geometry::buffers_of(Owner owner) const {
    vector<Buffer*> buffers;
    for (const Attribute& each : attributes) {
        if (each.owner == owner) buffers.push_back(each.buffer.get());
    }
    return buffers;
}

Buffer& Geometry::create(Owner owner, const string& name, Type type, bool filled) {
    const string purpose = purpose_of(owner, name);
    Buffer& buffer = scratch(purpose, type, count(owner));
    attributes.push_back({owner, name, std::move(spare_[purpose])});
    if (filled) buffer.fill(default_of(name, type));
    return buffer;
}

Words Geometry::default_for(const Attribute& attribute) const {
    const Words own = default_of(attribute.name, attribute.buffer->type());
    const auto given = defaults.find({attribute.owner, attribute.name});
    return given != defaults.end() && given->second.size() == own.size() ? given->second : own;
}

Buffer& Geometry::scratch(const string& purpose, Type type, Count count) {
    SharedBuffer& buffer = spare_[purpose];
    if (!buffer || buffer->type() != type) buffer = std::make_shared<Buffer>(type, target.memory, count);
    buffer->resize(count);
    return *buffer;
}

Buffer& Geometry::derived(const string& what, Type type, vector<Version> inputs,
                          const std::function<void(Buffer&)>& make) {
    SharedBuffer& buffer = spare_[what];
    if (!buffer) buffer = std::make_shared<Buffer>(type, target.memory);
    inputs.push_back(topology->version);
    if (derived_from_[what] != inputs) make(*buffer), derived_from_[what] = inputs;
    return *buffer;
}

void Geometry::keep_points(Buffer& keep) {
    if (count(PRIMITIVE)) {
        if (std::count(keep.row(), keep.row() + keep.count(), 0)) keep_polygons(keep.row());
    } else if (keep.count()) {
        const vector<Buffer*> buffers = buffers_of(POINT);
        const int left = target.compact(keep, buffers);
        for (Buffer* buffer : buffers) buffer->resize(left);
    }
}

void Geometry::keep_polygons(const int* keep) {
    Words points, vertices, primitives, renumbered(count());
    for (int point = 0; point < length(renumbered); ++point) {
        if (keep[point]) renumbered[point] = length(points), points.push_back(point);
    }
    const Topology& old = *topology;
    const auto made = std::make_shared<Topology>();
    for (int primitive = 0; primitive < length(old.closed); ++primitive) {
        const int begin = old.offsets[primitive], end = old.offsets[primitive + 1];
        if (!std::all_of(old.points.begin() + begin, old.points.begin() + end, [&](int at) { return keep[at]; }))
            continue;
        for (int vertex = begin; vertex < end; ++vertex) {
            vertices.push_back(vertex), made->points.push_back(renumbered[old.points[vertex]]);
        }
        primitives.push_back(primitive);
        made->offsets.push_back(length(vertices)), made->closed.push_back(old.closed[primitive]);
    }
    choose(POINT, points), choose(VERTEX, vertices), choose(PRIMITIVE, primitives);
    topology = made;
    if (Buffer* ids = find(POINT, "id"); ids && ids->type() <= FLOAT) {
        for (int point = 0; point < ids->count(); ++point) {
            const double id = std::max(0.0, as_number(ids->row()[point], ids->type()));
            next_id = std::max(next_id, Count(std::min(id, 1e18)) + 1);
        }
    }
}

void Geometry::choose(Owner owner, const Words& elements) {
    for (Buffer* buffer : buffers_of(owner)) {
        Words rows;
        rows.reserve(elements.size() * size_of(buffer->type()));
        for (int c = 0; c < size_of(buffer->type()); ++c) {
            const int* row = buffer->row(c);
            for (const int element : elements) rows.push_back(row[element]);
        }
        buffer->assign(rows);
    }
}

void Geometry::restore(const Geometry& saved) {
    if (&saved == this) return;
    for (Attribute& each : attributes) spare_[purpose_of(each.owner, each.name)] = std::move(each.buffer);
    attributes.clear();
    for (const Attribute& source : saved.attributes) {
        SharedBuffer buffer = std::move(spare_[purpose_of(source.owner, source.name)]);
        const Type type = source.buffer->type();
        if (!buffer || buffer->type() != type) buffer = std::make_shared<Buffer>(type, target.memory);
        if (buffer->version() != source.buffer->version()) buffer->copy_from(*source.buffer);
        attributes.push_back({source.owner, source.name, buffer});
    }
    topology = saved.topology, volumes = saved.volumes, defaults = saved.defaults, next_id = saved.next_id;
}

}  // namespace vopgen::standalone
