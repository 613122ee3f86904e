#include "frames.h"

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <random>

#include "../support/arithmetic.h"
#include "formats.h"

namespace vopgen::standalone {
namespace {

namespace fs = std::filesystem;

// Counted from the graph's first frame, so that runs over parts of the range agree.
bool is_due(const Output& output, Count frame) { return (frame - GRAPH.frames.start) % output.every == 0; }

// A copy, which is made again only when the columns change.
std::shared_ptr<const Topology> topology_of(const Geometry& geometry) {
    using Shared = std::shared_ptr<const Topology>;
    if (!geometry.topology(0)) return std::make_shared<Topology>();
    const auto words = [&](int part) {
        Buffer& column = *geometry.topology(part);
        return Words(column.row(), column.row() + column.count());
    };
    const Stamps others{geometry.topology(1)->version(), geometry.topology(2)->version()};
    return geometry.topology(0)->kept<Shared>(&GRAPH.outputs, others, [&] {
        return std::make_shared<Topology>(Topology{words(0), words(1), words(2)});
    });
}

Rows copy_of(Buffer& buffer, Owner owner = VOXEL, Text name = "") {
    Rows values{owner, name, buffer.type(), buffer.count(), {}, buffer.width};
    values.words.reserve(Count(values.width()) * values.count * values.cell);
    for (int c = 0; c < values.width(); ++c)
        values.words.insert(values.words.end(), buffer.row(c), buffer.row(c) + values.count * values.cell);
    return values;
}

Grid grid_of(const SparseVolume& volume, const Value* parts) {
    const auto numbers = [](const Value& whole) {
        Numbers found;
        for (const Value& part : *whole.parts) found.push_back(part.number);
        return found;
    };
    const auto rows = [&](int part) { return copy_of(*parts[part].column); };
    const Values& placement = *parts[1].parts;
    return {&volume, numbers(placement[0]), numbers(placement[1]), numbers(parts[2]),
            rows(0), rows(4), rows(5), rows(6), rows(7)};
}

Snapshot snapshot_of(const Output& output, const Geometry& geometry) {
    const auto is_chosen = [&](const string& name) {
        return !output.attributes.size() || std::count(output.attributes.begin(), output.attributes.end(), name);
    };
    Snapshot snapshot{&output, topology_of(geometry), {}, {}};
    for (const Attribute& each : geometry.schema->attributes) {
        if (each.owner <= DETAIL && is_chosen(each.name))
            snapshot.attributes.push_back(copy_of(*geometry.values[each.place].column, each.owner, each.name));
    }
    for (const SparseVolume& each : geometry.schema->volumes) {
        if (output.format == Output::VDB && is_chosen(each.name))
            snapshot.grids.push_back(grid_of(each, &geometry.values[each.place]));
    }
    return snapshot;
}

// The attribute also stays, whole, under its own name.
void put_in_place_of_p(Snapshot& snapshot, const Rows& placed) {
    Words positions;
    const int cell = placed.cell;
    for (int c = 0; c < 3; ++c) {
        for (int at = 0; at < placed.count; ++at) {
            append_cell(positions, c < placed.width() ? placed.number(c, at) : 0, FLOAT, cell);
        }
    }
    for (Rows& each : snapshot.attributes) {
        if (each.owner == POINT && each.name == "P") each.words.swap(positions), each.cell = cell;
    }
}

void encode(std::ostream& file, Snapshot& snapshot) {
    const Output& output = *snapshot.output;
    if (output.format == Output::VDB) return write_vdb(file, snapshot);
    const Rows* const placed = snapshot.find(POINT, output.attribute ? output.attribute : "P");
    if (!placed) throw Error{VOPGEN_FAILED, "there is no point attribute " + in_quotes(output.attribute) + " to write"};
    if (output.format == Output::OBJ) return write_obj(file, snapshot, *placed);
    if (output.attribute) put_in_place_of_p(snapshot, *placed);
    if (output.format == Output::BGEO) write_bgeo(file, snapshot);
    else write_ply(file, snapshot, output.format == Output::ASCII_PLY);
}

// Removes its file unless that has been renamed.
struct Draft {
    fs::path path;
    ~Draft() {
        std::error_code ignored;
        fs::remove(path, ignored);
    }
};

}  // namespace

Buffer* Geometry::find(Owner owner, const string& name) const {
    for (const Attribute& each : schema->attributes) {
        if (each.owner == owner && each.name == name) return values[each.place].column.get();
    }
    return nullptr;
}

Words Topology::primitive_of_each_vertex() const {
    Words primitives;
    for (int primitive = 0; primitive < length(closed); ++primitive)
        primitives.resize(offsets[primitive + 1], primitive);
    return primitives;
}

const Rows* Snapshot::find(Owner owner, const string& name) const {
    for (const Rows& each : attributes) {
        if (each.owner == owner && each.name == name) return &each;
    }
    return nullptr;
}

FrameWriter::FrameWriter(const string& folder, const vector<int>& frames, const string& data_folder)
    : folder_(folder.empty() ? "." : folder), lock_(folder_), record_(folder_, data_folder) {
    for (const Output& output : GRAPH.outputs) {
        int files = 0;
        for (const int frame : frames) {
            if (!is_due(output, frame)) continue;
            if (++files > 1 && !has_frame(output.file)) {
                throw Error{VOPGEN_BAD_ARGUMENT, "every frame would overwrite " + in_quotes(at_frame(output.file, 0)) +
                                                     "; put $F4 in the name"};
            }
            record_.require_free(at_frame(output.file, frame));
        }
    }
}

FrameWriter::~FrameWriter() {
    if (thread_.joinable()) thread_.join();
}

bool FrameWriter::wants(int frame) const {
    return std::any_of(GRAPH.outputs.begin(), GRAPH.outputs.end(),
                       [&](const Output& output) { return is_due(output, frame); });
}

void FrameWriter::write(int frame, const std::function<const Geometry&(Text name)>& geometry) {
    finish();
    vector<Snapshot> snapshots;
    for (const Output& output : GRAPH.outputs) {
        if (is_due(output, frame)) snapshots.push_back(snapshot_of(output, geometry(output.geometry)));
    }
    thread_ = std::thread([this, frame, snapshots = std::move(snapshots)]() mutable {
        const StandardArithmetic mode;
        try {
            for (Snapshot& snapshot : snapshots) save(frame, snapshot);
        } catch (...) {
            failure_ = std::current_exception();
        }
    });
}

vopgen_summary FrameWriter::finish() {
    if (thread_.joinable()) thread_.join();
    if (failure_) std::rethrow_exception(failure_);
    return summary_;
}

// The file appears whole or not at all.
void FrameWriter::save(int frame, Snapshot& snapshot) {
    const string name = at_frame(snapshot.output->file, frame);
    const auto refuse = [&](const string& why) {
        throw Error{VOPGEN_FILE_ERROR, "cannot write " + folder_ + "/" + name + ": " + why};
    };
    try {
        const fs::path path = fs::path(folder_) / fs::u8path(name);
        lock_.require_held();
        const fs::path inside = fs::weakly_canonical(path.parent_path()).lexically_relative(fs::canonical(folder_));
        if (inside.empty() || *inside.begin() == "..") refuse("a link leads out of the output folder");
        fs::create_directories(path.parent_path());
        const Draft draft{path.parent_path() / ("." + to_string(std::random_device()()) + ".part")};
        std::ofstream file(draft.path, std::ios::binary);
        if (!file) refuse(std::strerror(errno));
        encode(file, snapshot);
        summary_.bytes += Count(file.tellp());
        file.close();
        if (!file) refuse("the disk is full, or has failed");
        record_.require_free(name);
        record_.add(name, frame, draft.path);
        fs::rename(draft.path, path);
        ++summary_.files;
    } catch (const fs::filesystem_error& error) {
        refuse(error.code().message());
    }
}

}  // namespace vopgen::standalone
