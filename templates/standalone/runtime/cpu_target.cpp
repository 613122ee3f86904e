// The CPU target. support/host.cpp shares out the work; this sizes it and keeps the threads.
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "buffer.h"

struct Order {
    const void *prepare, *run;
    int chunk, threads, turns, backwards;
};

struct Column {
    int* data;
    int size, stride, components, width;
};

extern "C" {
void vopgen_help(int thread, int (*wait)(void*, int), void (*ring)(void*), void* alarm);
void vopgen_forget();
void vopgen_launch(Order* order, const void* arguments, int prepares);
void vopgen_fill(const Column* column, const void* value, int threads);
void vopgen_join(const Column* to, int at, int last, const Column* parts, int count, int threads);
void vopgen_take(const Column* source, const Column* indices, const void* defaults, const Column* taken, int threads);
void vopgen_scan(const Column* counts, const Column* offsets, int threads);
void vopgen_sort(const Column* keys, const Column* order, const Column* sorted, const Column* room, int threads);
void vopgen_accumulate(const Column* column, int is_float, const Column* indices, const Column* values, int threads);
int vopgen_count_kept(const Column* keep, void* fates, int threads);
void vopgen_move_kept(void* fates, const Column* pairs, int count, int threads);
void vopgen_bounds(const Column* positions, const Column* chosen, const Column* keys, int threads);
void vopgen_interleave(const Column* voxels, int resx, int resy, int resz, int wraps, const Column* copy, int threads);
#define VOPGEN_DECLARE(name, work) void tree_##name##_run(const void* arguments, int begin, int end);
VOPGEN_TREE_STAGES(VOPGEN_DECLARE)
}

namespace vopgen::standalone {
namespace {

// What a helper sleeps on, inside vopgen_help.
class Alarm {
public:
    static int wait(void* given, int) {
        Alarm& alarm = *static_cast<Alarm*>(given);
        std::unique_lock<std::mutex> held(alarm.mutex_);
        alarm.bell_.wait(held, [&] { return alarm.has_rung_ || alarm.is_over_; });
        alarm.has_rung_ = false;
        return !alarm.is_over_;
    }
    static void ring(void* given) { static_cast<Alarm*>(given)->set(&Alarm::has_rung_); }
    void end() { set(&Alarm::is_over_); }

private:
    void set(bool Alarm::*flag) {
        const std::lock_guard<std::mutex> held(mutex_);
        this->*flag = true;
        bell_.notify_one();
    }

    std::mutex mutex_;
    std::condition_variable bell_;
    bool has_rung_ = false, is_over_ = false;
};

// All the simulations of a process share one set, which ends with the last of them.
class Helpers {
public:
    Helpers() {
        const std::lock_guard<std::mutex> held(mutex_);
        ++users_;
    }
    ~Helpers() {
        const std::lock_guard<std::mutex> held(mutex_);
        if (--users_) return;
        for (Alarm& alarm : alarms_) alarm.end();
        for (std::thread& thread : threads_) thread.join();
        threads_.clear(), alarms_.clear();
        vopgen_forget();
    }

    void start(int wanted) {
        const std::lock_guard<std::mutex> held(mutex_);
        while (length(threads_) < wanted)
            threads_.emplace_back(vopgen_help, length(threads_) + 1, Alarm::wait, Alarm::ring, &alarms_.emplace_back());
    }

private:
    // Never destroyed, since a program may exit with a simulation still open.
    static inline std::mutex& mutex_ = *new std::mutex;
    static inline std::deque<Alarm>& alarms_ = *new std::deque<Alarm>;
    static inline vector<std::thread>& threads_ = *new vector<std::thread>;
    static inline int users_ = 0;
};

// In instructions times elements: the least that is worth a thread, and the least that it takes at once.
constexpr Count SMALL_SHARE = 500000, SMALL_CHUNK = 100000, CHUNKS_A_THREAD = 32;

// A buffer as the argument of one call. It may be null.
class Given {
public:
    Given(Buffer* buffer, bool is_written) {
        if (buffer) {
            column_ = {buffer->address(is_written), buffer->count(), buffer->stride(), size_of(buffer->type()),
                buffer->width};
        }
    }
    operator const Column*() const { return column_.data ? &column_ : nullptr; }

private:
    Column column_{};
};

class CpuTarget : public Target {
public:
    CpuTarget() {
        name = "cpu";
        description = checked_profile() + ", " + to_string(threads_) + (threads_ > 1 ? " threads" : " thread");
        for (const Launch& each : GRAPH.launches) {
            orders_.push_back({cpu_code(each.kernel).prepare, cpu_code(each.kernel).run, 0, 0, 1, 0});
        }
    }

    void launch(const Launch& launch, const Work& work) override {
        start(orders_[&launch - GRAPH.launches.begin()], work, Count(launch.work) * work.times + launch.traffic);
    }

    void launch(Stage stage, const void* arguments, int count) override {
#define VOPGEN_CPU_STAGE(name, work) {tree_##name##_run, work},
        constexpr struct {
            void (*run)(const void*, int, int);
            int work;
        } stages[] = {VOPGEN_TREE_STAGES(VOPGEN_CPU_STAGE)};
        Order order{nullptr, reinterpret_cast<const void*>(stages[int(stage)].run), 0, 0, 0, 0};
        start(order, {arguments, count, 1, false}, stages[int(stage)].work);
    }

    void fill(Buffer& column, const Words& value) override {
        vopgen_fill(written(column), value.data(), woken(4LL * column.count() * length(value)));
    }

    void copy(int* to, int to_stride, const int* from, int from_stride, int count, int rows) override {
        const Column there{to, count, to_stride, rows, 1}, here{const_cast<int*>(from), count, from_stride, rows, 1};
        vopgen_join(&there, 0, count, &here, 1, woken(8LL * count * rows));
    }

    void take(Buffer& source, Buffer& indices, const Words& otherwise, Buffer& taken) override {
        const int threads = woken(20LL * indices.count() * length(otherwise));
        vopgen_take(read(source), read(indices), otherwise.data(), written(taken), threads);
    }

    void scan(Buffer& counts, Buffer& offsets) override {
        vopgen_scan(read(counts), written(offsets), woken(12LL * counts.count()));
    }

    void sort(Buffer& keys, Buffer& order, Buffer* rising) override {
        Buffer room(*this, VECTOR4, room_to_sort(keys.count()));
        vopgen_sort(read(keys), written(order), Given(rising, true), written(room), woken(50LL * keys.count()));
    }

    void accumulate(Buffer& column, Buffer& indices, Buffer& values) override {
        const int threads = woken(20LL * indices.count() * size_of(column.type()));
        vopgen_accumulate(written(column), is_floating(column.type()), read(indices), read(values), threads);
    }

    int count_kept(Buffer& keep, Buffer& known) override {
        known.discard(129 + keep.count() / 32);
        return vopgen_count_kept(read(keep), known.address(true), woken(8LL * keep.count()));
    }

    void move_kept(Buffer& keep, Buffer& known, const vector<Buffer*>& pairs) override {
        vector<Column> columns;
        Count work = 0;
        for (Buffer* each : pairs) {
            columns.push_back(*Given(each, columns.size() % 2));
            work += 4LL * keep.count() * size_of(each->type());
        }
        vopgen_move_kept(known.address(), columns.data(), length(pairs) / 2, woken(work));
    }

    void bounds(Buffer& positions, Buffer* chosen, Buffer& keys) override {
        const int threads = woken(12LL * (chosen ? *chosen : positions).count());
        vopgen_bounds(read(positions), Given(chosen, false), written(keys), threads);
    }

    void interleave(Buffer& voxels, const int size[3], bool wraps, Buffer& copy) override {
        vopgen_interleave(read(voxels), size[0], size[1], size[2], wraps, written(copy), woken(28LL * voxels.count()));
    }

private:
    static Given read(Buffer& buffer) { return {&buffer, false}; }
    static Given written(Buffer& buffer) { return {&buffer, true}; }

    // How many threads some work is worth. They are awake, or about to be.
    int woken(Count work, Count most = MOST_ELEMENTS) {
        const int threads = int(std::max(1LL, std::min({Count(threads_), work / SMALL_SHARE, most})));
        helpers_.start(threads - 1);
        return threads;
    }

    void start(Order& order, const Work& launch, Count work) {
        const Count count = launch.count, each = std::min(work + 1, 1LL << 31);
        order.threads = woken(count * each, divided_up(count, 64));
        const Count chunk = std::max({SMALL_CHUNK / each, count / (order.threads * CHUNKS_A_THREAD), 1LL});
        order.chunk = int(divided_up(chunk, 64) * 64);
        vopgen_launch(&order, launch.arguments, launch.prepares);
    }

    const int threads_ = thread_count();
    vector<Order> orders_;
    Helpers helpers_;
};

}  // namespace

std::unique_ptr<Target> open_cpu() { return std::make_unique<CpuTarget>(); }

#if !defined(VOPGEN_CUDA)
std::unique_ptr<Target> open_cuda() {
    throw Error{VOPGEN_UNAVAILABLE, "this was built without CUDA; build it again with cmake -DVOPGEN_CUDA=ON"};
}
#endif

}  // namespace vopgen::standalone
