// Everything that a launch can draw on, and what each kind of slot stands for.
#pragma once
#include "geometry.h"
#include "parameters.h"

namespace vopgen::standalone {

class TreeBuilder;

// The words through which a kernel and the host tell each other what is lacking.
enum Signal {
    STOP,
    ASKED,
    PATIENCE,
    WORDS_NEEDED,
    ITEMS_USED,
    ITEMS_FULL,
    EDITS_QUEUED,
    EDITS_LIMIT,
    EDITS_OVER,
    GRID_UNFIT,
    SIGNALS
};

struct State {
    std::unique_ptr<Target> target;  // first, since it must outlast every buffer
    std::map<string, Parameter> parameters;
    std::map<string, Geometry> geometry;
    vector<SharedBuffer> baked;
    std::map<string, SharedBuffer> kept;
    std::map<vector<string>, std::shared_ptr<TreeBuilder>> trees;
    double moment = GRAPH.start;  // the fractional frame of the substep under way
    int first_element = 0, element_count = 0;  // of the launch under way

    // One of the simulation's own tables, which starts empty.
    Buffer& shared(const string& purpose, Type type = INT) {
        SharedBuffer& buffer = kept[purpose];
        return *(buffer ? buffer : buffer = std::make_shared<Buffer>(type, target->memory));
    }
    // A step's queue of edits, which holds just the records once its launch is over.
    Buffer& queue(const string& step) { return shared("edit_queue " + step); }
};

inline double time_step() { return 1 / (GRAPH.fps * GRAPH.substeps); }

inline string key_part(const Field& field, int at) { return field.key.begin()[at]; }

// Names what a field stands for: its kind, then its key.
inline string slot_name(const Field& field) {
    string name = field.kind;
    for (const Text part : field.key) name += " " + to_string(std::strlen(part)) + ":" + part;
    return name;
}

inline string members_name(const string& items, const string& group) { return "members " + items + " " + group; }

using UniformSource = std::function<Numbers()>;
using TableSource = std::function<Buffer&()>;

UniformSource uniform_source(State& state, const Field& field);
TableSource table_source(State& state, const Field& field);
TableSource search_source(State& state, const Field& field);  // a "tree", a "grid", an "order" or "pieces"

// Applies the edits that the launch before has left.
void apply_edits(State& state, Geometry& geometry, const EditPlan& plan);

}  // namespace vopgen::standalone
