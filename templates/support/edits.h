// Orders and applies a queue of geometry edits, whose records vopgen/library/edit_queue.py describes.
// The caller owns all memory, and sizes it between the stages: order, resolve, lay_out, apply and sweep.
#ifndef VOPGEN_EDITS_H
#define VOPGEN_EDITS_H

namespace vopgen::edits {

enum Edit { ADD_POINT, COPY_POINT, ADD_PRIMITIVE, ADD_VERTEX, REWIRE, REMOVE, SET, ADD_ATTRIBUTE };
enum Owner { POINT, VERTEX, PRIMITIVE, DETAIL };
enum Mode { REPLACE, ADD, MIN, MAX, MULTIPLY, TOGGLE, APPEND };
enum Mark { ALONE = 1, WITH_OTHERS = 2, ORPHANED = 4, USED = 8 };
constexpr int PROVISIONAL = -2000000011;

typedef long long Count;
typedef unsigned long long Key;  // a record's element, and then its place in the queue

struct Record {
    int* words;
    int length() const { return words[1] & 31; }
    int edit() const { return words[1] >> 5 & 7; }
    int owner() const { return words[1] >> 8 & 3; }
    int mode() const { return words[1] >> 10 & 7; }
    int column() const { return words[1] >> 13; }
    int* operands() const { return words + 2; }
    int& target() const { return words[0]; }  // replaces the element once resolved; -1 if the edit has no effect
};

// Component c of element i is data[c * stride + i].
struct Column {
    int* data;
    Count stride, size, is_float, is_matrix, owner;
    Count takes_default;  // it is new, and nothing has set it
    int defaults[16];
};

struct Job {
    int* queue;
    Key* keys;
    Count records;
    Count tally[8][4];  // records, by edit and owner
    Count appends;
    Count before[4], after[4];  // elements, by owner
    int* made[3];  // the number of each element asked for, or -1
    int* touched;  // whether a record names each column
    // Null if the topology does not matter. Vertices are numbered as they are made until the sweep.
    const int* old_offsets;
    int *sizes, *closed, *offsets;  // of each primitive
    int *points, *new_primitives;  // of each vertex, and of each new one
    int* vertices;  // those of each primitive in turn
    Column* columns;
    Count column_count;
    int* marks[3];  // why each element goes; after the sweep, whether it stays
    int* joins;  // for each append: what was there, what is added, and the number of pieces so far
};

// Sorts the records by element, keeping each one's own order. `spare` is as long as the keys.
inline void order(Job& job, Count words, Key* spare) {
    unsigned last = 0, every = 0;
    bool is_sorted = true;
    for (Count at = 0; at < words; at += Record{job.queue + at}.length()) {
        const Record record{job.queue + at};
        const unsigned element = record.words[0];
        job.keys[job.records++] = Key(element) << 32 | Key(at);
        ++job.tally[record.edit()][record.owner()];
        job.appends += record.mode() == APPEND;
        if (record.edit() >= SET) job.touched[record.column()] = 1;
        is_sorted &= element >= last;
        last = element, every |= element;
    }
    for (int shift = 32; !is_sorted && shift < 64 && every >> (shift - 32); shift += 11) {
        unsigned starts[2049];
        for (unsigned& start : starts) start = 0;
        for (Count i = 0; i < job.records; ++i) ++starts[(job.keys[i] >> shift & 2047) + 1];
        for (int digit = 0; digit < 2048; ++digit) starts[digit + 1] += starts[digit];
        for (Count i = 0; i < job.records; ++i) spare[starts[job.keys[i] >> shift & 2047]++] = job.keys[i];
        Key* const sorted = spare;
        spare = job.keys, job.keys = sorted;
    }
}

inline Record record_at(const Job& job, Count i) { return {job.queue + unsigned(job.keys[i])}; }

// Numbers the new elements, and finds what each record refers to at its turn.
inline void resolve(Job& job) {
    int asked[3] = {0, 0, 0}, element = -1;
    for (int owner = 0; owner < 4; ++owner) job.after[owner] = job.before[owner];
    const auto find = [&](int owner, int number) {
        const unsigned own = unsigned(number) - unsigned(PROVISIONAL);
        if (owner != DETAIL && own < unsigned(asked[owner])) return job.made[owner][own];
        return number >= 0 && number < job.after[owner] ? number : -1;
    };
    const auto add = [&](int owner, bool is_possible) {
        return job.made[owner][asked[owner]++] = is_possible ? int(job.after[owner]++) : -1;
    };
    // Leaves a place in a primitive as the second operand, or -1 if the result is a vertex.
    const auto find_vertex = [&](int* pair) {
        const int number = pair[0] == -1 ? pair[1] : pair[0];
        if (pair[0] == -1 || pair[1] == -1) return pair[1] = -1, find(VERTEX, number);
        const int primitive = find(PRIMITIVE, number);
        return primitive >= 0 && pair[1] >= 0 && pair[1] < job.sizes[primitive] ? primitive : -1;
    };
    for (Count i = 0; i < job.records; ++i) {
        const Record record = record_at(job, i);
        int *const operands = record.operands(), &target = record.target();
        if (target != element) element = target, asked[0] = asked[1] = asked[2] = 0;
        switch (record.edit()) {
        case ADD_POINT: target = add(POINT, true); break;
        case COPY_POINT: target = add(POINT, (operands[0] = find(POINT, operands[0])) >= 0); break;
        case ADD_PRIMITIVE:
            target = add(PRIMITIVE, true);
            job.sizes[target] = 0, job.closed[target] = operands[0];
            break;
        case ADD_VERTEX: {
            const int primitive = find(PRIMITIVE, operands[0]), point = find(POINT, operands[1]);
            if ((target = add(VERTEX, primitive >= 0 && point >= 0)) < 0) break;
            ++job.sizes[primitive];
            job.points[target] = point, job.new_primitives[target - job.before[VERTEX]] = primitive;
            break;
        }
        case REWIRE: target = (operands[2] = find(POINT, operands[2])) < 0 ? -1 : find_vertex(operands); break;
        case ADD_ATTRIBUTE: target = 0; break;
        default: target = record.owner() == VERTEX ? find_vertex(operands) : find(record.owner(), operands[0]);
        }
    }
}

// Lists each primitive's vertices: the old ones, and then the new.
inline void lay_out(Job& job) {
    job.offsets[0] = 0;
    for (Count primitive = 0; primitive < job.after[PRIMITIVE]; ++primitive) {
        int at = job.offsets[primitive];
        job.offsets[primitive + 1] = at + job.sizes[primitive];
        if (primitive < job.before[PRIMITIVE])
            for (int v = job.old_offsets[primitive]; v < job.old_offsets[primitive + 1]; ++v) job.vertices[at++] = v;
        job.sizes[primitive] = at;  // from here on, where its next vertex goes
    }
    for (Count v = job.before[VERTEX]; v < job.after[VERTEX]; ++v)
        job.vertices[job.sizes[job.new_primitives[v - job.before[VERTEX]]]++] = int(v);
}

inline float as_float(int word) { return __builtin_bit_cast(float, word); }
inline int as_word(float x) { return x != x ? 0x7fc00000 : __builtin_bit_cast(int, x); }

template <class T, class Wrapping> T combine(int mode, T old, T given) {
    switch (mode) {
    case ADD: return T(Wrapping(old) + Wrapping(given));
    case MIN: return given < old ? given : old;
    case MAX: return given > old ? given : old;
    case MULTIPLY: return T(Wrapping(old) * Wrapping(given));
    case TOGGLE: return T(old == 0);
    default: return given;
    }
}

inline void multiply_matrices(int* cell, Count stride, int side, const int* given) {
    for (int row = 0; row < side; ++row) {
        float old[4];
        for (int k = 0; k < side; ++k) old[k] = as_float(cell[(row * side + k) * stride]);
        for (int c = 0; c < side; ++c) {
            float sum = old[0] * as_float(given[c]);
            for (int k = 1; k < side; ++k) sum += old[k] * as_float(given[k * side + c]);
            cell[(row * side + c) * stride] = as_word(sum);
        }
    }
}

inline void set(Column& column, int at, int mode, const int* given) {
    int* cell = column.data + at;
    if (column.is_matrix && mode == MULTIPLY)
        return multiply_matrices(cell, column.stride, column.size == 4 ? 2 : column.size == 9 ? 3 : 4, given);
    for (int c = 0; c < column.size; ++c, cell += column.stride)
        *cell = column.is_float ? as_word(combine<float, float>(mode, as_float(*cell), as_float(given[c])))
                                : combine<int, unsigned>(mode, *cell, given[c]);
}

// Makes the edits in order. The columns hold the new elements at their defaults, and `positions` is that of P.
// An append leaves ~n in its cell, for join n.
inline void apply(Job& job, Count positions) {
    int joins = 0;
    for (Count i = 0; i < job.records; ++i) {
        const Record record = record_at(job, i);
        const int edit = record.edit(), owner = record.owner(), *const operands = record.operands();
        int at = record.target();
        if (at < 0) continue;
        if (owner == VERTEX && edit >= REWIRE && edit <= SET && operands[1] >= 0)
            at = job.vertices[job.offsets[at] + operands[1]];
        const int* const value = operands + 1 + (owner == VERTEX);
        if (edit == ADD_POINT) {
            set(job.columns[positions], at, REPLACE, operands);
        } else if (edit == COPY_POINT) {
            for (Column* column = job.columns; column < job.columns + job.column_count; ++column)
                for (int c = 0; column->owner == POINT && c < column->size; ++c)
                    column->data[c * column->stride + at] = column->data[c * column->stride + operands[0]];
        } else if (edit == REWIRE) {
            job.points[at] = *value;
        } else if (edit == REMOVE) {
            job.marks[owner][at] |= *value ? WITH_OTHERS : ALONE;
        } else if (edit == SET) {
            Column& column = job.columns[record.column()];
            column.takes_default = 0;
            if (record.mode() != APPEND) {
                set(column, at, record.mode(), value);
                continue;
            }
            int *const join = job.joins + 3 * Count(joins), &cell = column.data[at];
            join[0] = cell, join[1] = *value, join[2] = 1 + (cell < 0 ? job.joins[3 * Count(~cell) + 2] : 1);
            cell = ~joins++;
        } else if (edit == ADD_ATTRIBUTE && job.columns[record.column()].takes_default) {
            Column& column = job.columns[record.column()];
            column.takes_default = 0;
            for (int c = 0; c < column.size; ++c) column.defaults[c] = operands[c];
            for (int each = 0; each < job.after[owner]; ++each) set(column, each, REPLACE, operands);
        }
    }
}

// Writes the pieces of each cell's string or array, so that they stop just before its end.
inline void list_pieces(const int* joins, const int* cells, const Count* ends, Count count, int* pieces) {
    for (Count i = 0; i < count; ++i) {
        int *piece = pieces + ends[i], cell = cells[i];
        for (; cell < 0; cell = joins[3 * Count(~cell)]) *--piece = joins[3 * Count(~cell) + 1];
        *--piece = cell;
    }
}

// Removes vertices, then primitives, then points. `offsets`, `closed` and `vertices` close up, `points` is renumbered,
// and `after` counts what is left. `renumbered` has room for each point.
inline void sweep(Job& job, int* renumbered) {
    int *const points = job.marks[POINT], *const vertices = job.marks[VERTEX], *const primitives = job.marks[PRIMITIVE];
    const Count count = job.after[PRIMITIVE];
    for (Count primitive = 0; primitive < count; ++primitive) {
        const int mark = primitives[primitive] == WITH_OTHERS ? ORPHANED : primitives[primitive] ? 0 : USED;
        for (int at = job.offsets[primitive]; at < job.offsets[primitive + 1]; ++at)
            if (!vertices[job.vertices[at]]) points[job.points[job.vertices[at]]] |= mark;
    }
    int kept = 0, start = 0, written = 0;
    for (Count primitive = 0; primitive < count; ++primitive) {
        const int first = written, end = job.offsets[primitive + 1];
        int lost = 0;
        for (; start < end; ++start) {
            const int vertex = job.vertices[start], mark = points[job.points[vertex]] & (ALONE | WITH_OTHERS);
            if (!vertices[vertex]) lost |= mark;
            if (!vertices[vertex] && !mark) job.vertices[written++] = vertex;
        }
        const bool is_degenerate = (lost & WITH_OTHERS) && written - first < 2 + job.closed[primitive];
        if ((primitives[primitive] = !primitives[primitive] && !is_degenerate))
            job.closed[kept] = job.closed[primitive], job.offsets[++kept] = written;
        else
            written = first;
    }
    int left = 0;
    for (Count point = 0; point < job.after[POINT]; ++point) {
        renumbered[point] = left;
        left += points[point] = !(points[point] & (ALONE | WITH_OTHERS)) && points[point] != ORPHANED;
    }
    for (int at = 0; at < written; ++at) job.points[job.vertices[at]] = renumbered[job.points[job.vertices[at]]];
    job.after[POINT] = left, job.after[VERTEX] = written, job.after[PRIMITIVE] = kept;
}

}  // namespace vopgen::edits

#endif
