// The CPU target. support/host.cpp shares out the work; this sizes it and keeps the threads.
#include <condition_variable>
#include <mutex>
#include <thread>

#include "buffer.h"

struct Order {
    const void *prepare, *run;
    int chunk, threads, turns, backwards;
};

extern "C" {
void vopgen_help(int thread);
void vopgen_launch(Order* order, const void* arguments, int prepares);
int vopgen_compact(int* keep, int count, int* const* rows, int row_count, int threads);
void vopgen_pack(const int* voxels, int stride, int resx, int resy, int resz, int wraps, int* packed, int threads);
void vopgen_bounds(const int* positions, int stride, const int* chosen, int count, int* keys);
#define VOPGEN_DECLARE(name, work) void tree_##name##_run(const void* arguments, int begin, int end);
VOPGEN_TREE_STAGES(VOPGEN_DECLARE)
}

namespace vopgen::standalone {
namespace {

// Awake, a helper waits inside vopgen_help. It comes back here to sleep.
class Helpers {
public:
    ~Helpers() {
        {
            const std::lock_guard<std::mutex> held(mutex_);
            is_over_ = true;
        }
        alarm_.notify_all();
        for (std::thread& thread : threads_) thread.join();
    }

    void wake(int wanted) {
        if (wanted < 1) return;
        const std::lock_guard<std::mutex> held(mutex_);
        while (length(threads_) < wanted) threads_.emplace_back([this, number = length(threads_)] { serve(number); });
        if (awake_ < wanted) awake_ = wanted, alarm_.notify_all();
    }

private:
    void serve(int number) {
        for (;;) {
            vopgen_help(number + 1);
            std::unique_lock<std::mutex> held(mutex_);
            awake_ = std::min(awake_, number);
            alarm_.wait(held, [&] { return is_over_ || number < awake_; });
            if (is_over_) return;
        }
    }

    std::mutex mutex_;
    std::condition_variable alarm_;
    vector<std::thread> threads_;
    int awake_ = 0;  // every helper below this number is
    bool is_over_ = false;
};

// In instructions times elements: the least that is worth a thread, and the least that it takes at once.
constexpr Count SMALL_SHARE = 500000, SMALL_CHUNK = 100000, CHUNKS_A_THREAD = 32;

class CpuTarget : public Target {
public:
    CpuTarget() {
        name = "cpu";
        description = checked_profile() + ", " + to_string(threads_) + (threads_ > 1 ? " threads" : " thread");
        for (int kernel = 0; kernel < length(GRAPH.kernels); ++kernel) {
            orders_.push_back({cpu_code(kernel).prepare, cpu_code(kernel).run, 0, 0, 1, 0});
        }
    }

    void launch(int kernel, const Launch& launch) override {
        const Signature& signature = GRAPH.kernels.begin()[kernel];
        start(orders_[kernel], launch, Count(signature.work) * launch.times + signature.traffic);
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

    int compact(Buffer& keep, const vector<Buffer*>& buffers) override {
        vector<int*> rows;
        for (Buffer* buffer : buffers) {
            for (int c = 0; c < size_of(buffer->type()); ++c) rows.push_back(buffer->changed_row(c));
        }
        const int threads = woken(4LL * keep.count() * length(rows), length(rows));
        return vopgen_compact(keep.address(true), keep.count(), rows.data(), length(rows), threads);
    }

    void bounds(Buffer& positions, Buffer* chosen, Buffer& keys) override {
        const int count = (chosen ? *chosen : positions).count();
        vopgen_bounds(positions.address(), positions.stride(), chosen ? chosen->row() : nullptr, count,
                      keys.address(true));
    }

    void pack(Buffer& voxels, const int size[3], bool wraps, Buffer& packed) override {
        const int threads = woken(28LL * voxels.count(), threads_);
        vopgen_pack(voxels.address(), voxels.stride(), size[0], size[1], size[2], wraps, packed.address(true), threads);
    }

private:
    // How many threads some work is worth. They are awake, or about to be.
    int woken(Count work, Count most) {
        const int threads = int(std::max(1LL, std::min({Count(threads_), work / SMALL_SHARE, most})));
        helpers_.wake(threads - 1);
        return threads;
    }

    void start(Order& order, const Launch& launch, Count work) {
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
