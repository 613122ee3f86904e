// What prelude.cl has, for code in 64 bits. A device that has doubles at all must round them as IEEE 754 says.
#if !defined(cl_khr_fp64)
#error it has no doubles, which 64-bit attributes and wrangles need
#endif
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef struct {
    Table words;
    int bits;  // of each component
} Table64;

static inline Table64 with_bits(Table words, int bits) {
    const Table64 table = {words, bits};
    return table;
}

#define ROUNDED64(how, x) (fabs(x) < 0x1p52 ? how(x) : (x))

static inline long to_int64(double x) { return x != x ? 0 : x >= 0x1p63 ? LONG_MAX : x < -0x1p63 ? LONG_MIN : (long)x; }
static inline long quotient64(long a, long b) { return b == 0 || b == -1 ? as_long((ulong)a * (ulong)b) : a / b; }
static inline long stored_double(double x) { return x != x ? 0x7ff8000000000000 : as_long(x); }

static inline int narrow_place(long at) { return (ulong)at >> 31 ? -1 : (int)at; }
static inline global long* cell_of(Table table, int c, long at) {
    return (global long*)table.data + (long)c * table.stride + at;
}
static inline long read_long(Table64 table, int c, long at) {
    if (table.bits == 32) return read_word(table.words, c, narrow_place(at));
    return holds(table.words, narrow_place(at)) ? *cell_of(table.words, c, at) : 0;
}
static inline double read_double(Table64 table, int c, long at) {
    return table.bits == 32 ? as_float((int)read_long(table, c, at)) : as_double(read_long(table, c, at));
}
static inline void write_long(Table64 table, int c, long at, long cell) {
    if (table.bits == 32) write_word(table.words, c, narrow_place(at), (int)cell);
    else if (holds(table.words, narrow_place(at))) *cell_of(table.words, c, at) = cell;
}
static inline void write_double(Table64 table, int c, long at, double x) {
    write_long(table, c, at, table.bits == 32 ? stored_float((float)x) : stored_double(x));
}
static inline void raise_word64(Table64 table, long at, long value) { raise_word(table.words, narrow_place(at), (int)value); }
static inline int add_word64(Table64 table, long at, long amount) {
    return add_word(table.words, narrow_place(at), (int)amount);
}
static inline int stopped64(Table64 table, long turn, long skipped) {
    return stopped(table.words, (int)turn, (int)skipped);
}
