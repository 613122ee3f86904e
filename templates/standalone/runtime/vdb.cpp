// Sparse volumes as vopgen/formats/vdb/layout.py describes them. Only active values are stored, but not through Blosc.
#include <array>
#include <cmath>
#include <cstdio>
#include <map>

#include "formats.h"

namespace vopgen::standalone {
namespace {

using Cell = std::array<int, 3>;
using Voxel = std::array<int, 3>;  // its words, of which a float has one
constexpr int UPPER = 32, LOWER = 16, LEAF = 8, SIGN = -0x7fffffff - 1;

template <class T> void put(string& out, const T& value) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void put_text(string& out, const string& text) { put(out, length(text)), out += text; }

template <class Test> void put_mask(string& out, int slots, const Test& is_set) {
    for (int first = 0; first < slots; first += 8) {
        int byte = 0;
        for (int bit = 0; bit < 8; ++bit) byte |= int(is_set(first + bit)) << bit;
        out += char(byte);
    }
}

// Where a cell lies in a node whose slots are so many cells wide. z runs fastest.
int slot_of(const Cell& cell, int side, int shift) {
    const auto part = [&](int axis) { return cell[axis] >> shift & (side - 1); };
    return (part(0) * side + part(1)) * side + part(2);
}

class TreeWriter {
public:
    explicit TreeWriter(const Grid& grid) : grid_(grid), words_(grid.voxels.width()) {
        for (int c = 0; c < words_; ++c) plus_[c] = as_word(grid.background[c]), minus_[c] = plus_[c] ^ SIGN;
        for (int tile = 0; tile < grid.tiles.count; ++tile) {
            Cell cell = cell_of(grid.tiles, tile);
            for (int step = 0; step < grid.tiles.number(3, tile); ++step, ++cell[0]) code_of(cell) = -2 - tile;
        }
        for (int leaf = 0; leaf < grid.leaves.count; ++leaf) code_of(cell_of(grid.leaves, leaf)) = leaf;
    }

    void write(string& topology, string& buffers) const {
        const auto never = [](int) { return false; };
        put(topology, 1), put_voxel(topology, plus_), put(topology, 0), put(topology, length(uppers_));
        for (const auto& [corner, lowers] : uppers_) {
            constexpr int WIDE = UPPER * UPPER * UPPER, NARROW = LOWER * LOWER * LOWER;
            for (const int each : corner) put(topology, each * UPPER * LOWER * LEAF);
            put_mask(topology, WIDE, [&lowers = lowers](int slot) { return lowers.count(slot) > 0; });
            put_mask(topology, WIDE, never), put_values(topology, WIDE, never, [&](int) { return plus_; });
            for (const auto& lower : lowers) {
                const Words& codes = lower.second;
                put_mask(topology, NARROW, [&](int slot) { return codes[slot] >= 0; });
                put_mask(topology, NARROW, never);
                put_values(topology, NARROW, never, [&](int slot) {
                    return codes[slot] < -1 ? voxel_of(grid_.fills, -2 - codes[slot]) : plus_;
                });
                for (const int leaf : codes) {
                    if (leaf >= 0) put_leaf(topology, buffers, leaf);
                }
            }
        }
    }

private:
    static Cell cell_of(const Rows& rows, int at) {
        return {int(rows.number(0, at)), int(rows.number(1, at)), int(rows.number(2, at))};
    }

    // That of a leaf is its number, and that of a tile -2 less its own.
    int& code_of(const Cell& cell) {
        Words& codes = uppers_[{cell[0] >> 9, cell[1] >> 9, cell[2] >> 9}][slot_of(cell, UPPER, 4)];
        codes.resize(LOWER * LOWER * LOWER, -1);
        return codes[slot_of(cell, LOWER, 0)];
    }

    Voxel voxel_of(const Rows& rows, int at) const {
        Voxel voxel{};
        for (int c = 0; c < words_; ++c) voxel[c] = rows.row(c)[at];
        return voxel;
    }

    void put_voxel(string& out, const Voxel& voxel) const {
        for (int c = 0; c < words_; ++c) put(out, voxel[c]);
    }

    template <class Test, class Get>
    void put_values(string& out, int slots, const Test& is_active, const Get& value) const {
        enum Inactive : char { BACKGROUND = 0, EITHER_SIGN = 3, STORED = 6 } kind = BACKGROUND;
        for (int slot = 0; slot < slots && kind != STORED; ++slot) {
            if (!is_active(slot) && value(slot) != plus_) kind = value(slot) == minus_ ? EITHER_SIGN : STORED;
        }
        out += kind;
        if (kind == EITHER_SIGN)
            put_mask(out, slots, [&](int slot) { return !is_active(slot) && value(slot) == plus_; });
        for (int slot = 0; slot < slots; ++slot) {
            if (kind == STORED || is_active(slot)) put_voxel(out, value(slot));
        }
    }

    void put_leaf(string& topology, string& buffers, int leaf) const {
        constexpr int VOXELS = LEAF * LEAF * LEAF;
        const auto ours = [&](int slot) { return leaf * VOXELS + (slot >> 6 | (slot & 56) | (slot & 7) << 6); };
        const auto is_active = [&](int slot) { return grid_.masks.words[ours(slot) / 32] >> ours(slot) % 32 & 1; };
        put_mask(topology, VOXELS, is_active), put_mask(buffers, VOXELS, is_active);
        put_values(buffers, VOXELS, is_active, [&](int slot) { return voxel_of(grid_.voxels, ours(slot)); });
    }

    const Grid& grid_;
    int words_;
    Voxel plus_{}, minus_{};  // the background
    std::map<Cell, std::map<int, Words>> uppers_;  // the codes of the cells of each lower node
};

// In the simplest form that holds it, since many of OpenVDB's tools take only that.
void put_transform(string& out, const Grid& grid) {
    const Numbers &e = grid.edges, &origin = grid.origin;
    const bool is_aligned = !(e[1] || e[2] || e[3] || e[5] || e[6] || e[7]), is_moved = origin != Numbers(3);
    const double size =
        e[0] * (e[4] * e[8] - e[5] * e[7]) - e[1] * (e[3] * e[8] - e[5] * e[6]) + e[2] * (e[3] * e[7] - e[4] * e[6]);
    if (!std::isfinite(size + origin[0] + origin[1] + origin[2]) || std::abs(size) <= (is_aligned ? 0 : 3e-15)) {
        throw Error{VOPGEN_FAILED, "volume " + in_quotes(grid.volume->name) +
                                       ": its voxels are flat or not finite, which OpenVDB cannot hold"};
    }
    if (!is_aligned) {
        put_text(out, "AffineMap");
        for (int at = 0; at < 16; ++at)
            put(out, at % 4 == 3 ? double(at == 15) : at < 12 ? e[at / 4 * 3 + at % 4] : origin[at % 4]);
        return;
    }
    const string kind = e[0] == e[4] && e[0] == e[8] ? "Uniform" : "";
    put_text(out, kind + (is_moved ? "ScaleTranslateMap" : "ScaleMap"));
    for (int axis = 0; is_moved && axis < 3; ++axis) put(out, origin[axis]);
    for (int at = 0; at < 15; ++at) {
        const double scale = e[at % 3 * 4];
        const double forms[] = {scale, std::abs(scale), 1 / scale, 1 / (scale * scale), 0.5 / scale};
        put(out, forms[at / 3]);
    }
}

void put_facts(string& out, const Grid& grid) {
    constexpr int ACTIVE_MASK = 2;
    std::map<string, string> facts{{"class", grid.volume->grid_class}, {"name", grid.volume->name}};
    if (grid.voxels.type == VECTOR) facts["vector_type"] = grid.volume->vector_type;
    put(out, ACTIVE_MASK), put(out, length(facts));
    for (const auto& [key, text] : facts) put_text(out, key), put_text(out, "string"), put_text(out, text);
    put_transform(out, grid);
}

}  // namespace

void write_vdb(std::ostream& file, const Snapshot& snapshot) {
    constexpr Count HEAD = 57;  // bytes
    std::map<string, int> totals, seen;
    for (const Grid& grid : snapshot.grids) ++totals[grid.volume->name];
    string body;
    put(body, 0), put(body, length(snapshot.grids));
    for (const Grid& grid : snapshot.grids) {
        const string name = grid.volume->name;
        put_text(body, name.empty() || totals[name] > 1 ? name + '\x1e' + to_string(seen[name]++) : name);
        put_text(body, grid.voxels.type == VECTOR ? "Tree_vec3s_5_4_3" : "Tree_float_5_4_3"), put_text(body, "");
        string topology, buffers;
        put_facts(topology, grid), TreeWriter(grid).write(topology, buffers);
        const Count first = HEAD + Count(body.size()) + 24, middle = first + Count(topology.size());
        put(body, first), put(body, middle), put(body, middle + Count(buffers.size()));
        body += topology, body += buffers;
    }
    // In place of a random UUID, so that the same volumes give the same file.
    unsigned long long digest = 0xcbf29ce484222325;
    for (const unsigned char byte : body) digest = (digest ^ byte) * 0x100000001b3;
    char uuid[37];
    std::snprintf(uuid, sizeof uuid, "%08x-0000-0000-0000-0000%08x", unsigned(digest >> 32), unsigned(digest));
    string head(" BDV\0\0\0\0", 8);
    put(head, std::array<int, 3>{224, 10, 0}), head += '\1';
    file << head << uuid << body;
}

}  // namespace vopgen::standalone
