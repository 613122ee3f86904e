// Writing frames, on a thread of its own, while the next frame is computed.
#pragma once
#include <exception>
#include <functional>
#include <thread>

#include "buffer.h"
#include "lock.h"
#include "record.h"

namespace vopgen::standalone {

// What a geometry's program gave.
struct Geometry {
    const Schema* schema;
    Values values;

    Buffer* find(Owner owner, const string& name) const;
    // Null if it has no primitives.
    Buffer* topology(int part) const {
        return schema->topology < 0 ? nullptr : values[schema->topology + part].column.get();
    }
};

// Primitive i owns the vertices from offsets[i] up to offsets[i + 1].
struct Topology {
    Words offsets{0}, points, closed;

    int sides(int primitive) const { return offsets[primitive + 1] - offsets[primitive]; }
    Words primitive_of_each_vertex() const;
};

// A copy of an attribute, as rows laid end to end.
struct Rows {
    Owner owner;
    string name;
    Type type;
    int count;
    Words words;
    int cell = 1;  // the words of a component

    const int* row(int component) const { return words.data() + Count(component) * count * cell; }
    const int* cell_at(int component, Count element) const { return row(component) + element * cell; }
    double number(int component, int element) const { return number_in(cell_at(component, element), type, cell); }
    int kind() const { return 2 * (cell - 1) + !is_floating(type); }  // as `Kind` in support/text.cpp
    int width() const { return size_of(type); }
};

// A copy of a sparse volume.
struct Grid {
    const SparseVolume* volume;
    Numbers edges, origin, background;
    Rows voxels, leaves, masks, tiles, fills;
};

// What one file will hold.
struct Snapshot {
    const Output* output;
    std::shared_ptr<const Topology> topology;
    vector<Rows> attributes;
    vector<Grid> grids;

    const Rows* find(Owner owner, const string& name) const;
};

// Holds one frame at most, so a slow disk holds the simulation back and memory stays flat.
class FrameWriter {
public:
    FrameWriter(const string& folder, const vector<int>& frames, const string& data_folder);
    ~FrameWriter();

    bool wants(int frame) const;
    void write(int frame, const std::function<const Geometry&(Text name)>& geometry);
    // Waits for the frame under way, and throws what went wrong with it.
    vopgen_summary finish();

private:
    void save(int frame, Snapshot& snapshot);

    string folder_;
    FolderLock lock_;
    Record record_;
    std::thread thread_;
    std::exception_ptr failure_;
    vopgen_summary summary_{};
};

}  // namespace vopgen::standalone
