// The CPU's own work around the kernels: sharing a launch among threads, compaction and bounds.
{% include "prelude/platform.h" %}
{% include "support/arithmetic.h" %}

namespace {

typedef void Run(const void* arguments, int begin, int end);

void relax() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    asm volatile("isb");
#endif
}

template <class T> T get(const T& place) { return __atomic_load_n(&place, __ATOMIC_SEQ_CST); }
template <class T> void set(T& place, T value) { __atomic_store_n(&place, value, __ATOMIC_SEQ_CST); }
template <class T> T add(T& place, T amount) { return __atomic_fetch_add(&place, amount, __ATOMIC_SEQ_CST); }

// The one launch that is being shared. Its owner takes chunks too, so it finishes even if no helper turns up.
struct {
    alignas(64) long long next;
    alignas(64) int open;  // the launch's number while helpers may join, else 0
    int owned, helpers, launches, end, chunk;
    Run* run;
    const void* arguments;
} job;

void take_chunks() {
    for (long long begin; (begin = add<long long>(job.next, job.chunk)) < job.end;) {
        job.run(job.arguments, int(begin), job.end - begin > job.chunk ? int(begin + job.chunk) : job.end);
    }
}

void share(Run* run, const void* arguments, int begin, int end, int chunk) {
    if (end - begin <= chunk || __atomic_exchange_n(&job.owned, 1, __ATOMIC_SEQ_CST)) return run(arguments, begin, end);
    job.run = run, job.arguments = arguments, job.next = begin, job.end = end, job.chunk = chunk;
    set(job.open, job.launches = job.launches % 0x7fffffff + 1);
    take_chunks();
    set(job.open, 0);
    while (get(job.helpers)) relax();
    set(job.owned, 0);
}

constexpr int GROUP = 16;  // points whose fates are packed into one short

struct Compaction {
    int* const* rows;
    const unsigned short* fates;
    int first, groups;  // all points before group `first` stay where they are
};

void compact_rows(const void* arguments, int begin, int end) {
    const Compaction& task = *static_cast<const Compaction*>(arguments);
    typedef int Group __attribute__((vector_size(4 * GROUP), aligned(4)));
    for (int row = begin; row < end; ++row) {
        int* to = task.rows[row] + task.first * GROUP;
        const int* from = to;
        for (int group = task.first; group < task.groups; ++group, from += GROUP) {
            const unsigned kept = task.fates[group];
            if (kept == 0xffff) {
                const Group whole = *reinterpret_cast<const Group*>(from);
                *reinterpret_cast<Group*>(to) = whole;
                to += GROUP;
            } else if (kept) {
                for (int i = 0; i < GROUP; ++i) *to = from[i], to += kept >> i & 1;
            }
        }
    }
}

}  // namespace

// A helper thread's work. It returns, so that the thread can sleep, once nothing has come for about 0.3 ms.
VOPGEN_EXPORT void vopgen_help() {
    const vopgen::StandardArithmetic mode;
    for (int idle = 0, done = 0; idle < 10000; ++idle) {
        const int launch = get(job.open);
        if (launch && launch != done) {
            add(job.helpers, 1);
            if (get(job.open) == launch) take_chunks();
            add(job.helpers, -1);
            done = launch, idle = 0;
        }
        relax();
    }
}

VOPGEN_EXPORT void vopgen_launch(void (*prepare)(const void*), Run* run, const void* arguments, int chunk) {
    const vopgen::StandardArithmetic mode;
    const int* range = static_cast<const int*>(arguments);
    if (prepare) prepare(arguments);
    share(run, arguments, range[0], range[1], chunk);
}

// Closes up each row, in place and in order, over the points whose `keep` is 0, and returns how many are left.
VOPGEN_EXPORT int vopgen_compact(int* keep, int count, int* const* rows, int row_count, int rows_a_chunk) {
    const int groups = (count + GROUP - 1) / GROUP;
    unsigned short* fates = reinterpret_cast<unsigned short*>(keep);  // packed over flags that have been read
    int left = 0, first = groups;
    for (int i = count; i < groups * GROUP; ++i) keep[i] = 0;
    for (int group = 0; group < groups; ++group) {
        unsigned kept = 0;
        for (int i = 0; i < GROUP; ++i) kept |= unsigned(keep[group * GROUP + i]) << i;
        fates[group] = static_cast<unsigned short>(kept);
        left += __builtin_popcount(kept);
        if (kept != 0xffff && group < first) first = group;
    }
    const Compaction task{rows, fates, first, groups};
    if (left < count) share(compact_rows, &task, 0, row_count, rows_a_chunk);
    return left;
}

{% include "support/bounds.h" %}

// The box around the points numbered in `chosen`, or all points if it is null, as six keys.
VOPGEN_EXPORT void vopgen_bounds(const int* positions, int stride, const int* chosen, int count, int* keys) {
    for (int axis = 0; axis < 3; ++axis, positions += stride) {
        int low = NO_BOUND, high = NO_BOUND;
        for (int i = 0; i < count; ++i) widen(positions[chosen ? chosen[i] : i], low, high);
        keys[axis] = low, keys[3 + axis] = high;
    }
}
