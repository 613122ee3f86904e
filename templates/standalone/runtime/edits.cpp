// Applies a step's edits. support/edits.h does the work, and this sizes the memory between its stages.
#include "../support/edits.h"

#include "state.h"

namespace vopgen::standalone {
namespace {

class Editing {
public:
    explicit Editing(Geometry& geometry) : geometry_(geometry), old_(geometry.topology) {
        for (const Owner owner : {POINT, VERTEX, PRIMITIVE, DETAIL})
            job_.before[owner] = job_.after[owner] = geometry.count(owner);
    }

    // `made` are the attributes that the plan has just added.
    void run(Buffer& queue, const EditPlan& plan, const vector<Buffer*>& made) {
        const Count most_records = queue.count() / 3;
        vector<edits::Key> keys(2 * most_records);
        job_.queue = queue.changed_row(), job_.keys = keys.data(), job_.touched = held({}, plan.columns.size());
        edits::order(job_, queue.count(), keys.data() + most_records);
        const auto tally = [&](int edit) {
            return job_.tally[edit][0] + job_.tally[edit][1] + job_.tally[edit][2] + job_.tally[edit][3];
        };
        Count asked[3] = {};
        for (int owner = 0; owner < 3; ++owner) {
            for (int edit = 0; edit < edits::REWIRE; ++edit) asked[owner] += job_.tally[edit][owner];
            job_.made[owner] = held({}, asked[owner]);
        }
        const bool reshapes =
            tally(edits::ADD_PRIMITIVE) || tally(edits::ADD_VERTEX) || tally(edits::REWIRE) || tally(edits::REMOVE);
        const bool needs_topology = reshapes || job_.tally[edits::SET][VERTEX];
        if (needs_topology) take_topology(asked[VERTEX], asked[PRIMITIVE]);
        edits::resolve(job_);
        grow(plan.most_elements);
        if (needs_topology) lay_out();
        set_values(plan, made, tally(edits::ADD_POINT), tally(edits::COPY_POINT));
        if (reshapes) sweep();
    }

    void remove_points(const int* keep, int mark) {
        take_topology(0, 0), lay_out();
        for (Count point = 0; point < job_.before[POINT]; ++point) job_.marks[POINT][point] = keep[point] ? 0 : mark;
        sweep();
    }

private:
    // Some words and then zeros, which last as long as the job.
    int* held(const Words& first, Count more) {
        held_.emplace_back(first.size() + more + 1);
        std::copy(first.begin(), first.end(), held_.back().begin());
        return held_.back().data();
    }

    void take_topology(Count vertices, Count primitives) {
        job_.old_offsets = old_->offsets.data(), job_.sizes = held({}, length(old_->closed) + primitives);
        for (int primitive = 0; primitive < length(old_->closed); ++primitive)
            job_.sizes[primitive] = old_->sides(primitive);
        job_.closed = held(old_->closed, primitives), job_.points = held(old_->points, vertices);
        job_.new_primitives = held({}, vertices);
    }

    void grow(Count most) {
        constexpr Text plurals[] = {" points", " vertices", " primitives"};
        for (int owner = 0; owner < 3; ++owner) {
            if (job_.after[owner] <= std::max(most, job_.before[owner])) continue;
            throw Error{VOPGEN_FAILED, "its edits would make " + to_string(job_.after[owner]) + plurals[owner] +
                                           ", which is over the limit of " + to_string(most) +
                                           "; does the geometry grow without end? "
                                           "If not, raise 'elements' in the graph's 'limits'"};
        }
        for (const Attribute& each : geometry_.attributes) {
            const int first = each.buffer->count();
            if (each.owner > DETAIL || first >= job_.after[each.owner]) continue;
            each.buffer->resize(job_.after[each.owner]);
            each.buffer->fill(geometry_.default_for(each), first);
        }
    }

    void lay_out() {
        job_.offsets = held({}, job_.after[PRIMITIVE] + 1), job_.vertices = held({}, job_.after[VERTEX]);
        for (int owner = 0; owner < 3; ++owner) job_.marks[owner] = held({}, job_.after[owner]);
        edits::lay_out(job_);
    }

    // Only the attributes that change come to the host.
    void set_values(const EditPlan& plan, const vector<Buffer*>& made, bool adds, bool copies) {
        Buffer* const positions = geometry_.find(POINT, "P");
        vector<Buffer*> buffers;
        for (const EditedAttribute& each : plan.columns) buffers.push_back(geometry_.find(each.owner, each.name));
        for (Buffer* buffer : geometry_.buffers_of(POINT)) {
            if (!std::count(buffers.begin(), buffers.end(), buffer)) buffers.push_back(buffer);
        }
        const int named = length(plan.columns);
        vector<edits::Column> columns(buffers.size());
        for (int at = 0; at < length(buffers); ++at) {
            Buffer& buffer = *buffers[at];
            const Owner owner = at < named ? plan.columns.begin()[at].owner : POINT;
            const bool is_set = at < named && job_.touched[at];
            if (!is_set && !(copies && owner == POINT) && !(adds && &buffer == positions)) continue;
            const Type type = buffer.type();
            columns[at] = {buffer.changed_row(), buffer.stride(), size_of(type), is_floating(type), is_matrix(type),
                           owner, std::count(made.begin(), made.end(), &buffer), {}};
        }
        job_.columns = columns.data(), job_.column_count = length(columns), job_.joins = held({}, 3 * job_.appends);
        edits::apply(job_, std::find(buffers.begin(), buffers.end(), positions) - buffers.begin());
        for (int at = 0; at < named; ++at) {
            if (!std::count(made.begin(), made.end(), buffers[at])) continue;
            const EditedAttribute& each = plan.columns.begin()[at];
            geometry_.defaults[{each.owner, each.name}].assign(columns[at].defaults,
                                                               columns[at].defaults + size_of(each.type));
        }
    }

    void sweep() {
        edits::sweep(job_, held({}, job_.after[POINT]));
        const Count* const left = job_.after;
        for (const Owner owner : {POINT, PRIMITIVE}) {
            const vector<Buffer*> buffers = geometry_.buffers_of(owner);
            if (buffers.empty() || left[owner] == buffers[0]->count()) continue;
            Buffer stays(INT, geometry_.target.memory);
            stays.assign(Words(job_.marks[owner], job_.marks[owner] + buffers[0]->count()));
            geometry_.target.compact(stays, buffers);
            for (Buffer* buffer : buffers) buffer->resize(left[owner]);
        }
        const Words vertices(job_.vertices, job_.vertices + left[VERTEX]);
        geometry_.choose(VERTEX, vertices);
        const auto topology = std::make_shared<Topology>();
        topology->offsets.assign(job_.offsets, job_.offsets + left[PRIMITIVE] + 1);
        for (const int vertex : vertices) topology->points.push_back(job_.points[vertex]);
        for (Count at = 0; at < left[PRIMITIVE]; ++at) topology->closed.push_back(job_.closed[at] != 0);
        geometry_.topology = topology;
    }

    Geometry& geometry_;
    std::shared_ptr<const Topology> old_;
    edits::Job job_{};
    vector<Words> held_;
};

}  // namespace

void apply_edits(State& state, Geometry& geometry, const EditPlan& plan) {
    vector<Buffer*> made;
    for (const EditedAttribute& each : plan.columns) {
        if (geometry.find(each.owner, each.name)) continue;
        made.push_back(&geometry.create(each.owner, each.name, each.type, false));
        made.back()->fill(geometry.defaults[{each.owner, each.name}] = Words(size_of(each.type)));
    }
    if (plan.queue) {
        if (Buffer& queue = state.queue(plan.queue); queue.count()) Editing(geometry).run(queue, plan, made);
        return;
    }
    Buffer& keep = geometry.scratch("keep", INT, geometry.count());
    if (!geometry.count(PRIMITIVE)) return geometry.keep_points(keep);
    if (std::count(keep.row(), keep.row() + keep.count(), 0))
        Editing(geometry).remove_points(keep.row(), 1 + plan.drops_degenerate);
}

}  // namespace vopgen::standalone
