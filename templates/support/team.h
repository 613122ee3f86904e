// A team is one block on each multiprocessor, and runs a whole program in one launch. The first thread of each block,
// its leader, does what the host would: it works out scalars, and keeps account of the columns, which lie in an arena.
// All leaders do the same, so they agree without a word. Between tasks, the blocks wait for each other.
{% include "support/block_sum.h" %}
{% include "support/bounds.h" %}

namespace team {

using vopgen::Table;

enum Outcome { DONE, NEEDS_ROOM, GAVE_UP };
enum Debt { NO_DEBT, MUST_ARRIVE, MUST_WAIT };  // before a block may read what another has written
enum { LOTS = 256, SIZE_CLASSES = 128, MOST_ROWS = 16, MOST_MOVED = 8 };
enum { FEW = 512, LIGHT = 64, HEAVY = 2000, STRIP = 64 };  // elements; instructions for each, twice; and elements
// In instructions times elements: what any task counts for, and all that a launch may do, in a twentieth of a second.
constexpr float A_TASK = 0x1p26f, MOST_EFFORT = 0x1p40f;

// Lot 0 is for what the host has given. A `serial` number stands for the values.
struct Column : Table { int lot, serial; };
struct Lot { int start, size_class, holders, next; };

struct Books {
    int* arena;
    unsigned* barrier;
    float effort;
    int outcome, choice, debt, first, last, gap, room, used, lots_used, serials, total;
    unsigned turn;  // the barrier's top bit
    int spare[SIZE_CLASSES];
    Lot lots[LOTS];
    Column columns[TEAM_COLUMNS];
    double numbers[TEAM_NUMBERS];
    int words[TEAM_WORDS > MOST_ROWS ? TEAM_WORDS : MOST_ROWS];  // uniforms, or a default
    Table guide, from[MOST_MOVED], to[MOST_MOVED];  // of the tasks below
    int rows[MOST_MOVED];
};
__shared__ Books books;

#define LEADS (threadIdx.x == 0)

// What a block has written before it adds to the barrier, another can read once it has seen that.
#if __CUDA_ARCH__ + 0 >= 700
VOPGEN_PRIMITIVE void add_to_barrier(unsigned amount) {
    asm volatile("red.release.gpu.global.add.u32 [%0], %1;" ::"l"(__cvta_generic_to_global(books.barrier)), "r"(amount) : "memory");
}
VOPGEN_PRIMITIVE unsigned top_bit(const unsigned* barrier) {
    unsigned word;
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(word) : "l"(__cvta_generic_to_global(barrier)) : "memory");
    return word >> 31;
}
#else
VOPGEN_PRIMITIVE void add_to_barrier(unsigned amount) { __threadfence(), atomicAdd(reinterpret_cast<int*>(books.barrier), int(amount)); }
VOPGEN_PRIMITIVE unsigned top_bit(const volatile unsigned* barrier) {
    const unsigned word = *barrier;
    __threadfence();
    return word >> 31;
}
#endif

VOPGEN_PRIMITIVE void start(unsigned* barrier, int* arena, int room, int given) {
    for (int at = threadIdx.x; at < int(sizeof books / 4); at += BLOCK) reinterpret_cast<int*>(&books)[at] = 0;
    __syncthreads();
    if (LEADS) books.barrier = barrier, books.arena = arena, books.room = room, books.serials = given, books.turn = top_bit(barrier);
}

// What only leaders call.

// All the blocks together add 2^31, so the barrier is never reset.
VOPGEN_PRIMITIVE void arrive() {
    add_to_barrier(blockIdx.x ? 1 : 0x80000000u - (gridDim.x - 1));
    books.debt = MUST_WAIT;
}

VOPGEN_CALLED void settle() {
    if (books.debt == MUST_ARRIVE) arrive();
    if (books.debt == NO_DEBT) return;
    const unsigned *const barrier = books.barrier, turn = books.turn;
    while (top_bit(barrier) == turn) {}
    books.turn = turn ^ 1, books.debt = NO_DEBT;
}

// From then on no task runs, and no branch is taken.
VOPGEN_PRIMITIVE void stop(Outcome why) { books.outcome = books.outcome ? books.outcome : why; }

VOPGEN_CALLED void drop(Column& column) {
    Lot& lot = books.lots[column.lot];
    if (column.lot && !--lot.holders) lot.next = books.spare[lot.size_class], books.spare[lot.size_class] = column.lot;
    column.lot = 0;
}

VOPGEN_CALLED void share(Column& to, const Column& from) {
    const Column kept = from;
    ++books.lots[kept.lot].holders;
    drop(to);
    to = kept;
}

// Lots come in four sizes for each power of two. A spare one may be up to four times too large.
VOPGEN_CALLED void make(Column& column, int rows, int count) {
    const int stride = min(max(count, 0), 1 << 26) + 32 & ~31, shift = 29 - __clz(rows * stride);
    const int steps = (rows * stride - 1 >> shift) + 1, size_class = shift * 4 + steps - 4;
    int own = size_class;
    while (!books.spare[own] && own < size_class + 8) ++own;
    int lot = books.spare[own];
    if (lot) books.spare[own] = books.lots[lot].next;
    else if (count >= 1 << 26 || books.lots_used == LOTS - 1) stop(GAVE_UP);
    else if (steps << shift > books.room - books.used) stop(NEEDS_ROOM);
    else books.lots[lot = ++books.lots_used] = {books.used, size_class, 0, 0}, books.used += (steps << shift) + 31 & ~31;
    books.lots[lot].holders = 1;
    column = {{ "{{" }}books.arena + books.lots[lot].start, max(count, 0), stride}, lot, ++books.serials};
}

// Shares out the next task, in strips that lie a `gap` apart. The first block does a run of little tasks by itself, and
// the others go on. Heavy work is often uneven, so its strips are dealt out in turn.
VOPGEN_CALLED void plan(int count, int work, bool is_for_all = false) {
    if ((books.effort += float(max(count, 0)) * work + A_TASK) > MOST_EFFORT) stop(GAVE_UP);
    books.first = books.last = 0;
    if (books.outcome || (count <= 0 && !is_for_all)) return;
    const bool is_little = !is_for_all && work < HEAVY && count <= (work < LIGHT ? 2 * BLOCK : FEW);
    books.gap = STRIP, books.choice = !is_little;
    if (is_little) {
        books.last = blockIdx.x ? 0 : count;
    } else if (work >= HEAVY) {
        books.first = blockIdx.x * STRIP, books.last = count, books.gap = gridDim.x * STRIP;
    } else {
        const int each = (count - 1) / int(gridDim.x) + 32 & ~31;
        books.first = blockIdx.x * each, books.last = min(books.first + each, count);
    }
    if (!is_little || books.debt == MUST_WAIT) settle();
    books.debt = MUST_ARRIVE;
}

// The column is `pinned`, so that no block writes over it while a slower leader has yet to read it.
VOPGEN_CALLED void open(Column& pinned, const Column& column) {
    if (books.debt == NO_DEBT && pinned.lot) books.debt = MUST_ARRIVE;
    settle();
    share(pinned, column);
}

VOPGEN_PRIMITIVE int word(const Table& column, double at, int row) {
    return at >= 0 && at < column.size && !books.outcome ? column.data[row * column.stride + int(at)] : 0;
}

// Whether a key is among the earlier ones that follow it, after which comes a count of those. If not, it takes the
// place of the oldest.
VOPGEN_CALLED bool recall(double& way, double* key, int length, int ways) {
    VOPGEN_ROLLED for (int own = 0; own < ways; ++own) {
        int same = 0;
        while (same < length && key[same] == key[(own + 1) * length + same]) ++same;
        if (same == length) return way = own, true;
    }
    const int own = int(key[(ways + 1) * length]++) % ways;
    VOPGEN_ROLLED for (int at = 0; at < length; ++at) key[(own + 1) * length + at] = key[at];
    return way = own, false;
}

// As vopgen/program/scalars.py has them.
VOPGEN_PRIMITIVE double trunc(double x) {
    return x == x ? double(static_cast<long long>(x < -0x1p62 ? -0x1p62 : x > 0x1p62 ? 0x1p62 : x)) : 0;
}
VOPGEN_CALLED double floor(double x) { return trunc(x) - (trunc(x) > x && x > -0x1p62); }
VOPGEN_CALLED double divide(double a, double b) { return b != 0 ? a / b : 0; }
VOPGEN_PRIMITIVE int as_int(double x) { return x >= 0x1p31 ? 0x7fffffff : x > -0x1p31 ? int(x) : -0x7fffffff - 1; }

// What all threads call.

// The leader's `choice`.
VOPGEN_PRIMITIVE bool chosen() {
    __syncthreads();
    const bool choice = books.choice && !books.outcome;
    __syncthreads();
    return choice;
}

// The leader arrives at once, and does its accounts while the others come.
VOPGEN_PRIMITIVE void end_task() {
    __syncthreads();
    if (LEADS && books.choice && books.debt == MUST_ARRIVE) arrive();
}

template <class Body> VOPGEN_PRIMITIVE void task(const Body& body) {
    __syncthreads();
    int at = books.first + threadIdx.x / STRIP * books.gap + threadIdx.x % STRIP;
    VOPGEN_ROLLED for (; at < books.last; at += BLOCK / STRIP * books.gap) body(at);
    end_task();
}

// Copies rows, from the places that any `guide` has. Where there is none, it stores the `words`.
VOPGEN_CALLED void copy_rows() {
    task([](int at) {
        const Table &from = books.from[0], &to = books.to[0];
        const unsigned place = books.guide.data ? books.guide.data[at] : at;
        for (int row = 0; row < books.rows[0]; ++row) {
            to.data[row * to.stride + at] = place < unsigned(from.size) ? from.data[row * from.stride + place] : books.words[row];
        }
    });
}

// Moves the rows that the `guide` flags. Each block counts all the flags, so it knows their `total`.
VOPGEN_CALLED void compact(int columns) {
    __syncthreads();
    const int *flags = books.guide.data, first = books.first, last = books.last;
    int all = 0, before = 0, total, done;
    for (int at = threadIdx.x; !books.outcome && at < books.guide.size; at += BLOCK) {
        all += flags[at] != 0, before += flags[at] && at < first;
    }
    sum_before(all, total);
    if (LEADS) books.total = total;
    if (first < last) sum_before(before, done);
    for (int at = first + threadIdx.x; at - int(threadIdx.x) < last; at += BLOCK, done += total) {
        const bool is_kept = at < last && flags[at];
        const int place = done + sum_before(is_kept, total);
        for (int column = 0; is_kept && column < columns; ++column) {
            const Table &from = books.from[column], &to = books.to[column];
            for (int row = 0; row < books.rows[column]; ++row) to.data[row * to.stride + place] = from.data[row * from.stride + at];
        }
    }
    end_task();
}

// As bounds.h describes. It is planned as one element, which a whole block takes.
VOPGEN_CALLED void find_bounds() {
    __shared__ int lowest[6];
    if (threadIdx.x < 6) lowest[threadIdx.x] = NO_BOUND;
    __syncthreads();
    const Table& positions = books.from[0];
    for (int axis = 0; books.first < books.last && int(threadIdx.x) < positions.size && axis < 3; ++axis) {
        int low = NO_BOUND, high = NO_BOUND;
        for (int at = threadIdx.x; at < positions.size; at += BLOCK) {
            const int bits = positions.data[axis * positions.stride + at];
            low = min(low, low_key(bits)), high = min(high, high_key(bits));
        }
        atomicMin(lowest + axis, low), atomicMin(lowest + 3 + axis, high);
    }
    __syncthreads();
    if (books.first < books.last && threadIdx.x < 6) books.to[0].data[threadIdx.x] = lowest[threadIdx.x];
    end_task();
}

// The host gives a table as two arguments.
VOPGEN_PRIMITIVE Table table(int* data, long long shape) { return {data, int(shape), int(shape >> 32)}; }

VOPGEN_PRIMITIVE void copy_out(Table from, Table to, int rows) {
    const int at = blockIdx.x * VOPGEN_BLOCK + threadIdx.x;
    for (int row = 0; at < to.size && row < rows; ++row) to.data[row * to.stride + at] = from.data[row * from.stride + at];
}

}  // namespace team
