// Runs the stages of support/trees.cpp, in the order of vopgen/runtime/tree_building.py.
#include "state.h"

namespace vopgen::standalone {

// Keeps its buffers from one build to the next.
class TreeBuilder {
public:
    explicit TreeBuilder(Target& target)
        : target_(target), first_(VECTOR, target.memory), second_(VECTOR, target.memory), tree_(INT, target.memory),
          counts_(INT, target.memory), answer_(INT, target.memory, 1) {}

    // The items are points, or else pieces. `members` says which points or primitives count, if not all.
    void take(Buffer& positions, Buffer* pieces, Buffer* members) {
        positions_ = &positions, pieces_ = pieces, members_ = members;
        items_ = {positions.version(), pieces ? pieces->version() : 0, members ? members->version() : 0};
    }

    // Its first row is the items' numbers, in the order of the curve.
    Buffer& entries() {
        if (sorted_ != items_) sort(), sorted_ = items_;
        return *entries_;
    }

    Buffer& tree() {
        if (enclosed_ != items_) enclose(entries().count()), enclosed_ = items_;
        return tree_;
    }

private:
    // As in support/trees.cpp.
    static constexpr int PIECE_WORDS = 6, POINT_ROWS = 4, PIECE_ROWS = 11, NODE_ROWS = 7, HEADER = 32;
    static constexpr int CROWD = 32, DIGIT_BITS = 11, PART = 32768, NO_BOUND = 0x7fffffff, SAMPLES = 4096,
                         MOST_ROUNDS = 24;
    struct Build {
        int begin, end, components, samples, level, shift;
        Table positions, pieces, members, entries, spare, counts, tree;
        int rows, children, below, start, digit_row;
        float thickness;
        int unused[2];
    };

    // `counts` is something to use in their place.
    void run(Stage stage, int threads, int* counts = nullptr) {
        const auto table = [](Buffer* buffer) { return buffer ? buffer->table() : Table{}; };
        Build build = numbers_;
        build.end = threads, build.components = size_of(positions_->type());
        build.thickness = float(GRAPH.curve_thickness);
        build.positions = table(positions_), build.pieces = table(pieces_), build.members = table(members_);
        build.entries = table(entries_), build.spare = table(spare_), build.counts = table(&counts_);
        build.tree = table(&tree_);
        if (counts) build.counts.data = counts;
        target_.launch(stage, &build, threads);
    }

    void sort() {
        const int count = pieces_ ? pieces_->count() / PIECE_WORDS : positions_->count();
        entries_->discard(count), spare_->discard(count);
        for (int level = 0; count && level < MOST_ROUNDS; ++level) {
            counts_.discard(level ? 6 * (count / CROWD + 1) : 6), counts_.fill({NO_BOUND});
            numbers_ = {}, numbers_.samples = members_ ? count : std::min(count, SAMPLES);
            numbers_.level = std::max(level - 1, 0);
            if (level) run(Stage::bound_crowds, count);
            else run(Stage::sample, numbers_.samples);
            numbers_.level = level;
            run(Stage::place, count), run(Stage::curve, count);
            sort_by_keys(count, level);
            answer_.fill({1});
            run(Stage::find_crowd, count, answer_.address(true));
            if (*answer_.row()) break;
        }
    }

    void sort_by_keys(int count, int level) {
        const int* const low = entries_->address() + entries_->stride();
        if (const auto order = target_.order_of(low, level ? low + entries_->stride() : nullptr, count)) {
            run(Stage::move_sorted, count, order.get());
            return std::swap(entries_, spare_);
        }
        counts_.discard(divided_up(count, PART) << DIGIT_BITS);
        for (int row = 1; row <= (level ? 2 : 1); ++row) {
            for (int shift = 0; shift < 31 && (row == 1 || count >> shift); shift += DIGIT_BITS) {
                numbers_.shift = shift, numbers_.digit_row = row;
                run(Stage::count_digits, count), run(Stage::sum_digits, 1), run(Stage::move_digits, count);
                std::swap(entries_, spare_);
            }
        }
    }

    void enclose(int count) {
        if (!count) return tree_.discard(0);
        const int fan = target_.fan;
        numbers_ = {}, numbers_.rows = pieces_ ? PIECE_ROWS : POINT_ROWS, numbers_.start = HEADER;
        Words blocks{int(divided_up(count, fan))};
        Count words = HEADER + Count(fan) * numbers_.rows * blocks[0];
        while (length(blocks) < 2 || blocks.back() > 1) {
            blocks.push_back(int(divided_up(blocks.back(), fan)));
            words += Count(fan) * NODE_ROWS * blocks.back();
        }
        tree_.discard(words), tree_.address(true);
        run(Stage::fill_leaves, blocks[0] * fan);
        for (int level = 1; level < length(blocks); ++level) {
            numbers_.level = level, numbers_.children = blocks[level - 1], numbers_.below = numbers_.start;
            numbers_.start += numbers_.children * numbers_.rows * fan;
            run(Stage::fill_nodes, blocks[level] * fan);
            numbers_.rows = NODE_ROWS;
        }
    }

    Target& target_;
    Buffer first_, second_, tree_, counts_, answer_;
    Buffer *entries_ = &first_, *spare_ = &second_, *positions_ = nullptr, *pieces_ = nullptr, *members_ = nullptr;
    Build numbers_{};
    vector<Version> items_, sorted_, enclosed_;
};

TableSource search_source(State& state, const Field& field) {
    constexpr int FEW = 2048;  // points, whose searches stay in the cache in any order
    const string kind = field.kind, name = key_part(field, 2);
    const bool is_tree = kind == "tree" || kind == "grid";  // a tree may stand in for any grid
    const string group = is_tree ? key_part(field, 3) : "", items = key_part(field, is_tree ? 4 : 1);
    const Owner owner = owner_named(key_part(field, 1)), searched = owner_named(items);
    Geometry& held = state.geometry.at(key_part(field, 0));
    const string pieces_name = "pieces " + key_part(field, 1);
    Buffer* const baked_pieces = field.baked < 0 ? nullptr : state.baked.at(field.baked).get();
    std::shared_ptr<TreeBuilder>& builder = state.trees[{key_part(field, 0), key_part(field, 1), name, group, items}];
    if (!builder) builder = std::make_shared<TreeBuilder>(*state.target);

    return [=, &state, &held]() -> Buffer& {
        Buffer* const positions = held.find(owner, name);
        if (!positions || (kind == "order" && (state.first_element || held.count() < FEW)))
            return held.scratch("no items", INT, 0);
        Buffer* pieces = nullptr;
        if (kind == "pieces" || searched == PRIMITIVE) {
            const auto cut = [&](Buffer& table) { table.assign(pieces_table(*held.topology, owner)); };
            pieces = baked_pieces ? baked_pieces : &held.derived(pieces_name, INT, {}, cut);
        }
        if (kind == "pieces") return *pieces;
        builder->take(*positions, pieces,
                      group.empty() ? nullptr : &held.scratch(members_name(items, group), INT, held.count(searched)));
        return kind == "order" ? builder->entries() : builder->tree();
    };
}

}  // namespace vopgen::standalone
