// The operations of vopgen/ir/ops.py that are more than an expression.
#pragma OPENCL FP_CONTRACT OFF

// Component c of element i is data[c * stride + i].
typedef struct {
    global int* data;
    int size, stride;
} Table;

static inline Table spilt_table(global int* spilt, int number) {
    const int4 entry = vload4(number, spilt);
    const Table table = {spilt + upsample(entry.y, as_uint(entry.x)), entry.z, entry.w};
    return table;
}

// Both give the first operand on a tie or a NaN.
#define LESSER(a, b) ((b) < (a) ? (b) : (a))
#define GREATER(a, b) ((b) > (a) ? (b) : (a))

// From 2^23 up a float is whole already. PoCL's roundings are undefined there, which can erase a whole kernel.
#define ROUNDED(how, x) (fabs(x) < 0x1p23f ? how(x) : (x))

static inline int to_int(float x) {
    return x != x ? 0 : x >= 2147483648.0f ? 2147483647 : x < -2147483648.0f ? -2147483647 - 1 : (int)x;
}
static inline int quotient(int a, int b) { return b == 0 || b == -1 ? as_int((uint)a * (uint)b) : a / b; }
static inline int stored_float(float x) { return x != x ? 0x7fc00000 : as_int(x); }

static inline global int* place_of(Table table, int c, int at) { return table.data + (long)c * table.stride + at; }
static inline bool holds(Table table, int at) { return (uint)at < (uint)table.size; }
static inline int fetch_word(Table table, int c, int at) { return *place_of(table, c, at); }
static inline int gather_word(Table table, int c, int at) { return holds(table, at) ? *place_of(table, c, at) : 0; }
static inline int read_word(Table table, int c, int at) {
    return holds(table, at) ? *(volatile global int*)place_of(table, c, at) : 0;
}
static inline void store_word(Table table, int c, int at, int word) { *place_of(table, c, at) = word; }
static inline void write_word(Table table, int c, int at, int word) { if (holds(table, at)) store_word(table, c, at, word); }
static inline void raise_word(Table table, int at, int value) { if (holds(table, at)) atomic_max(table.data + at, value); }
static inline int add_word(Table table, int at, int amount) { return holds(table, at) ? atomic_add(table.data + at, amount) : 0; }

static inline float2 fetch_pair(Table table, int at) { return vload2(0, (const global float*)place_of(table, 0, at)); }
static inline float3 gather_interleaved(Table table, int at) {
    return at >= 0 && at < table.size - 1 ? ((const global float4*)table.data)[at].xyz : (float3)(0);
}
static inline float3 blended(float3 a, float3 b, float weight) { return fma(b - a, (float3)(weight), a); }
static inline float3 along_x(const global float4* from, float weight) { return blended(from[0].xyz, from[1].xyz, weight); }
static inline float3 blend_interleaved(Table table, int first, int row, int layer, float3 t) {
    const global float4* low = (const global float4*)table.data + first;
    const global float4* high = low + layer;
    const float3 front = blended(along_x(low, t.x), along_x(low + row, t.x), t.y);
    return blended(front, blended(along_x(high, t.x), along_x(high + row, t.x), t.y), t.z);
}

// Whether a loop should end. The signals are those of vopgen/library/signals.py: STOP, ASKED and PATIENCE.
static inline int stopped(Table table, int turn, int skipped) {
    if ((turn & skipped) != skipped) return 0;
    const volatile global int* signals = table.data;
    return signals[0] != 0 || (signals[1] != 0 && turn >= signals[2]);
}
