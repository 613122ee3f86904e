// The one table that holds the arrays of all columns. Each array is its length, and then its items' words.
#pragma once
#include "buffer.h"

namespace vopgen::standalone {

// Kernels only add to it, so now and then the arrays that are still in use are compacted.
class ArrayItems {
public:
    // The baked arrays come first, and stay where they are, since data files refer to them.
    ArrayItems(Target& target, Buffer& baked);

    Buffer table;
    int used;  // words

    // Notes a column, if it holds the places of arrays.
    void watch(const SharedBuffer& column);
    void make_room(Count words);
    // Between launches, compacts the table if most of it may be out of use.
    void tidy();

private:
    const int baked_;
    int compacted_;  // words, after the last time
    vector<std::weak_ptr<Buffer>> columns_;
};

}  // namespace vopgen::standalone
