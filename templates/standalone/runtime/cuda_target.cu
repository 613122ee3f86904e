// The CUDA target. All work goes to the default stream, and the host waits only when it reads.
#include <cuda_runtime.h>

#include <cub/device/device_radix_sort.cuh>
#include <map>

// The CPU's functions have these names too.
#define vopgen_bounds vopgen_bounds_on_gpu
#define vopgen_pack vopgen_pack_on_gpu
#define tree_sample_run tree_sample_run_on_gpu
#define tree_place_run tree_place_run_on_gpu
#define tree_curve_run tree_curve_run_on_gpu
#define tree_find_crowd_run tree_find_crowd_run_on_gpu
#define tree_bound_crowds_run tree_bound_crowds_run_on_gpu
#define tree_fill_leaves_run tree_fill_leaves_run_on_gpu
#define tree_fill_nodes_run tree_fill_nodes_run_on_gpu
#define tree_count_digits_run tree_count_digits_run_on_gpu
#define tree_sum_digits_run tree_sum_digits_run_on_gpu
#define tree_move_digits_run tree_move_digits_run_on_gpu
#define tree_move_sorted_run tree_move_sorted_run_on_gpu
#include "../support/device.cu"
#include "../support/trees.cpp"
#include "buffer.h"

namespace vopgen::standalone {
namespace {

using SortKey = unsigned long long;

__global__ void make_sort_keys(const int* low, const int* high, int count, SortKey* keys, SortKey* numbers) {
    const int at = blockIdx.x * BLOCK + threadIdx.x;
    if (at < count) keys[at] = SortKey(high ? unsigned(high[at]) : 0u) << 32 | unsigned(low[at]), numbers[at] = at;
}

void check(cudaError_t result, vopgen_status status = VOPGEN_FAILED, Text what = "CUDA failed") {
    if (result == cudaSuccess) return;
    cudaGetLastError();
    if (result == cudaErrorMemoryAllocation) throw Error{VOPGEN_OUT_OF_MEMORY, "the GPU is out of memory"};
    throw Error{status, string(what) + ": " + cudaGetErrorString(result)};
}

int blocks_for(int threads) { return int(divided_up(threads, BLOCK)); }

void start(const void* kernel, int blocks, void** arguments) {
    if (blocks) check(cudaLaunchKernel(kernel, dim3(blocks), dim3(BLOCK), arguments, 0, nullptr));
}

template <class T> struct Exactly {
    using Is = T;
};

// Each argument is converted to the kernel's own type first.
template <class... Parameter>
void call(void (*kernel)(Parameter...), int blocks, typename Exactly<Parameter>::Is... argument) {
    void* addresses[] = {&argument...};
    start(reinterpret_cast<const void*>(kernel), blocks, addresses);
}

class CudaTarget : public Target, DeviceMemory {
public:
    CudaTarget() {
        int device;
        cudaDeviceProp properties;
        cudaFuncAttributes attributes;
        const Text no_gpu = "CUDA finds no GPU that it can use";
        check(cudaGetDevice(&device), VOPGEN_UNAVAILABLE, no_gpu);
        check(cudaGetDeviceProperties(&properties, device), VOPGEN_UNAVAILABLE, no_gpu);
        const string architecture = to_string(10 * properties.major + properties.minor);
        const string unfit = "this GPU cannot load the kernels; try cmake -DCMAKE_CUDA_ARCHITECTURES=" + architecture;
        check(cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(vopgen_fill)), VOPGEN_UNAVAILABLE,
              unfit.c_str());
        name = "cuda", description = string(properties.name) + ", sm_" + architecture;
        memory = this, fan = trees::FAN;
    }

    ~CudaTarget() override { free_unused(); }

    void launch(int kernel, const Launch& launch) override {
        const Code code = cuda_code(kernel);
        void* arguments = const_cast<void*>(launch.arguments);
        if (code.prepare && launch.prepares) start(code.prepare, blocks_for(launch.times), &arguments);
        start(code.run, blocks_for(launch.count), &arguments);
    }

    void launch(Stage stage, const void* given, int count) override {
#define VOPGEN_CUDA_STAGE(name, work) reinterpret_cast<const void*>(tree_##name##_run),
        const void* const stages[] = {VOPGEN_TREE_STAGES(VOPGEN_CUDA_STAGE)};
        void* arguments = const_cast<void*>(given);
        start(stages[int(stage)], blocks_for(count), &arguments);
    }

    int compact(Buffer& keep, const vector<Buffer*>& buffers) override {
        const int count = keep.count(), blocks = blocks_for(count), *flags = keep.address();
        const auto offsets = allocate(blocks + 1);
        call(vopgen_count_kept, blocks, flags, count, offsets.get());
        call(vopgen_offsets, 1, offsets.get(), blocks);
        int left;
        download(&left, offsets.get() + blocks, 1);
        if (left == count) return left;
        for (Buffer* buffer : buffers) {
            const int rows = size_of(buffer->type()), stride = buffer->stride();
            const auto moved = allocate(Count(rows) * stride);
            call(vopgen_move_kept, blocks, flags, count, offsets.get(), buffer->address(), moved.get(), stride, rows);
            buffer->replace_device_side(moved);
        }
        return left;
    }

    void bounds(Buffer& positions, Buffer* chosen, Buffer& keys) override {
        keys.fill({NO_BOUND});
        const int count = (chosen ? *chosen : positions).count(), *numbers = chosen ? chosen->address() : nullptr;
        const int blocks = std::min(blocks_for(count), 1024);
        call(vopgen_bounds, blocks, positions.address(), positions.stride(), numbers, count, keys.address(true));
    }

    void pack(Buffer& voxels, const int size[3], bool wraps, Buffer& packed) override {
        const int blocks = blocks_for(packed.count());
        call(vopgen_pack, blocks, voxels.address(), voxels.stride(), size[0], size[1], size[2], wraps,
             packed.address(true));
    }

    std::shared_ptr<int> order_of(const int* low, const int* high, int count) override {
        const auto order = allocate(2LL * count), work = allocate(6LL * count);
        SortKey *keys = reinterpret_cast<SortKey*>(work.get()), *sorted = keys + count, *numbers = sorted + count;
        call(make_sort_keys, blocks_for(count), low, high, count, keys, numbers);
        std::size_t bytes = 0;
        const auto sort = [&](void* room) {
            SortKey* const result = reinterpret_cast<SortKey*>(order.get());
            check(
                cub::DeviceRadixSort::SortPairs(room, bytes, keys, sorted, numbers, result, count, 0, high ? 64 : 32));
        };
        sort(nullptr);  // which only says how much room it needs
        sort(allocate(bytes / 4 + 1).get());
        return order;
    }

    void synchronize() override { check(cudaStreamSynchronize(nullptr)); }

private:
    // What is let go is kept for the next to ask, since cudaFree waits for the GPU. One stream makes that safe.
    std::shared_ptr<int> allocate(Count words) override {
        Count step = 128;
        while (16 * step < words) step *= 2;
        words = divided_up(std::max(words, 1LL), step) * step;
        void* block = nullptr;
        if (const auto found = unused_.find(words); found != unused_.end()) {
            block = found->second;
            unused_.erase(found);
        } else if (cudaMalloc(&block, 4 * words) != cudaSuccess) {
            cudaGetLastError();
            free_unused();
            check(cudaMalloc(&block, 4 * words));
        }
        return {static_cast<int*>(block), [this, words](int* done) { unused_.emplace(words, done); }};
    }

    void free_unused() {
        for (const auto& each : unused_) cudaFree(each.second);
        unused_.clear();
    }

    // From ordinary memory, the call returns once the driver holds its own copy.
    void upload(int* to, const int* from, Count words) override {
        check(cudaMemcpyAsync(to, from, 4 * words, cudaMemcpyHostToDevice, nullptr));
    }
    void download(int* to, const int* from, Count words) override {
        check(cudaMemcpy(to, from, 4 * words, cudaMemcpyDeviceToHost));
    }
    void copy(int* to, const int* from, Count words) override {
        check(cudaMemcpyAsync(to, from, 4 * words, cudaMemcpyDeviceToDevice, nullptr));
    }
    void fill(int* to, int words, int word) override { call(vopgen_fill, blocks_for(words), to, words, word); }

    std::multimap<Count, void*> unused_;
};

}  // namespace

std::unique_ptr<Target> open_cuda() { return std::make_unique<CudaTarget>(); }

}  // namespace vopgen::standalone
