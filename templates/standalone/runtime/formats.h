// The file formats, byte for byte as vopgen/formats/ writes them, and what they share.
#pragma once
#include <ostream>

#include "frames.h"

namespace vopgen::standalone {

// `placed` is the point attribute that goes where P does.
void write_obj(std::ostream& file, const Snapshot& snapshot, const Rows& placed);
void write_ply(std::ostream& file, const Snapshot& snapshot, bool as_text);
void write_bgeo(std::ostream& file, const Snapshot& snapshot);
void write_vdb(std::ostream& file, const Snapshot& snapshot);  // which has the same volumes, in other bytes

// The Field of support/text.cpp: one number a row or, with `offsets`, a list of items that follows its length.
struct TableField {
    const int* data;
    Count stride, is_int;
    const int* offsets;
    Count width, length_size, rewound, as_byte = 0;
};

// Rows as PLY has them: packed, or as lines of text.
void write_table(std::ostream& file, const vector<TableField>& fields, int rows, bool as_text);
vector<TableField> fields_of(const Rows& values);

// Formats chunks of rows on a few threads, and writes them in order. `most_bytes` bounds the rows before a given one.
using FormatRows = std::function<Count(char* out, int begin, int end)>;
void write_chunks(std::ostream& file, int rows, const std::function<Count(int)>& most_bytes, const FormatRows& format);

// The first three components, as a vector. One number stands for all three, and missing ones are zero.
Rows as_vector(const Rows& values);
// The mean at each point of its vertices' or primitives' colours. A point that has none is white.
Rows averaged(const Rows& colours, const Topology& topology, int points);

// Renumbers strings in order of first appearance, and returns their texts.
vector<string> number_strings(Words& strings);

}  // namespace vopgen::standalone
