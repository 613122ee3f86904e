// The CUDA target, as vopgen/targets/device_columns.py drives the same kernels.
// All work goes to the default stream, and the host waits only when it reads.
#include <cuda_runtime.h>

// The CPU's functions have these names too.
#define tree_sample_run tree_sample_run_on_gpu
#define tree_place_run tree_place_run_on_gpu
#define tree_curve_run tree_curve_run_on_gpu
#define tree_find_crowd_run tree_find_crowd_run_on_gpu
#define tree_bound_crowds_run tree_bound_crowds_run_on_gpu
#define tree_fill_leaves_run tree_fill_leaves_run_on_gpu
#define tree_fill_nodes_run tree_fill_nodes_run_on_gpu
#include "../support/device.cu"
#include "../support/trees.cpp"
#include "buffer.h"

namespace vopgen::standalone {
namespace {

void check(cudaError_t result, vopgen_status status = VOPGEN_FAILED, Text what = "CUDA failed") {
    if (result == cudaSuccess) return;
    cudaGetLastError();
    if (result == cudaErrorMemoryAllocation) throw Error{VOPGEN_OUT_OF_MEMORY, "the GPU is out of memory"};
    throw Error{status, string(what) + ": " + cudaGetErrorString(result)};
}

constexpr int MOST_BLOCKS = 1024;  // for a kernel whose threads take any number of elements

int blocks_for(int elements, int for_each_thread = 1) { return int(divided_up(elements, BLOCK * for_each_thread)); }
unsigned* unsigned_words(int* words) { return reinterpret_cast<unsigned*>(words); }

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
        check(cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(device_fill)), VOPGEN_UNAVAILABLE,
              unfit.c_str());
        name = "cuda", description = string(properties.name) + ", sm_" + architecture;
        memory = this, fan = trees::FAN;
    }

    ~CudaTarget() override { release_unused(); }

    void launch(const Launch& launch, const Work& work) override {
        const Code code = cuda_code(launch.kernel);
        void* arguments = const_cast<void*>(work.arguments);
        if (code.prepare && work.prepares) start(code.prepare, blocks_for(work.times), &arguments);
        start(code.run, blocks_for(work.count), &arguments);
    }

    void launch(Stage stage, const void* given, int count) override {
#define VOPGEN_CUDA_STAGE(name, work) reinterpret_cast<const void*>(tree_##name##_run),
        const void* const stages[] = {VOPGEN_TREE_STAGES(VOPGEN_CUDA_STAGE)};
        void* arguments = const_cast<void*>(given);
        start(stages[int(stage)], blocks_for(count), &arguments);
    }

    void fill(Buffer& column, const Words& value) override {
        in_fours(value, [&](int first, const int* word) {
            call(device_fill, blocks_for(column.count()), column.address(true), 0, column.count(), column.stride(),
                 column.width, first, length(value), word[0], word[1], word[2], word[3]);
        });
    }

    void copy(int* to, int to_stride, const int* from, int from_stride, int count, int rows) override {
        for (Count row = 0; row < rows; ++row)
            check(
                cudaMemcpyAsync(to + row * to_stride, from + row * from_stride, 4LL * count, cudaMemcpyDeviceToDevice));
    }

    void take(Buffer& source, Buffer& indices, const Words& otherwise, Buffer& taken) override {
        in_fours(otherwise, [&](int first, const int* word) {
            call(device_take, blocks_for(taken.count()), source.address(), unsigned_words(indices.address()),
                 taken.address(true), source.count(), source.stride(), taken.count(), taken.stride(), taken.width,
                 first, length(otherwise), word[0], word[1], word[2], word[3]);
        });
    }

    void scan(Buffer& counts, Buffer& offsets) override {
        const int count = counts.count(), tiles = std::max(blocks_for(count, ITEMS), 1);
        const unsigned* const given = unsigned_words(counts.address());
        const Block sums = tiles > 1 ? allocate(tiles + 1) : nullptr;
        if (sums) {
            call(device_sum_tiles, tiles, given, sums.get(), count);
            call(device_offsets, 1, unsigned_words(sums.get()), tiles);
            copy(offsets.address(true) + count, 0, sums.get() + tiles, 0, 1, 1);
        }
        call(device_scan, tiles, given, unsigned_words(sums.get()), unsigned_words(offsets.address(true)), count);
    }

    void sort(Buffer& keys, Buffer& order, Buffer* rising) override {
        constexpr int FEW_TILES = 32;  // whose tallies each block sums for itself
        const int count = keys.count(), tiles = blocks_for(count, ITEMS), *const given = keys.address();
        Buffer survey(*this, INT, SURVEY), room(*this, VECTOR4, room_to_sort(count));
        const Block tallies = allocate(DIGITS * (tiles + 1LL));
        survey.fill({NO_BOUND});
        call(device_survey_keys, std::min(tiles, MOST_BLOCKS), given, survey.address(true), count);
        for (int pass = 0; pass < divided_up(32, DIGIT_BITS); ++pass) {
            call(device_count_digits, tiles, given, survey.address(), room.address(true), tallies.get(), count,
                 room.stride(), pass);
            if (tiles > FEW_TILES) call(device_offsets, DIGITS, unsigned_words(tallies.get()), tiles);
            call(device_move_digits, tiles, given, survey.address(), room.address(), tallies.get(), order.address(true),
                 rising ? rising->address(true) : nullptr, count, room.stride(), pass, tiles > FEW_TILES);
        }
    }

    int count_kept(Buffer& keep, Buffer& known) override {
        const int blocks = blocks_for(keep.count());
        known.discard(blocks + 1);
        call(device_count_kept, blocks, keep.address(), known.address(true), keep.count());
        call(device_offsets, 1, unsigned_words(known.address()), blocks);
        int left;
        download(&left, known.address() + blocks, 1);
        return left;
    }

    void move_kept(Buffer& keep, Buffer& known, const vector<Buffer*>& pairs) override {
        for (int at = 0; at < length(pairs); at += 2) {
            Buffer &source = *pairs[at], &moved = *pairs[at + 1];
            call(device_move_kept, blocks_for(keep.count()), keep.address(), known.address(), source.address(),
                 moved.address(true), nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, keep.count(), source.stride(),
                 moved.stride(), moved.width, moved.width * size_of(moved.type()), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
        }
    }

    void bounds(Buffer& positions, Buffer* chosen, Buffer& keys) override {
        keys.fill({NO_BOUND});
        const int count = (chosen ? *chosen : positions).count(), *numbers = chosen ? chosen->address() : nullptr;
        const int blocks = std::min(blocks_for(count, ITEMS), MOST_BLOCKS);
        call(device_bounds, blocks, positions.address(), numbers, keys.address(true), positions.stride(), count);
    }

    void interleave(Buffer& voxels, const int size[3], bool wraps, Buffer& copy) override {
        call(device_interleave, blocks_for(copy.count()), voxels.address(), copy.address(true), voxels.stride(), size[0],
             size[1], size[2], wraps);
    }

    void synchronize() override { check(cudaStreamSynchronize(nullptr)); }

private:
    template <class Use> static void in_fours(Words words, Use use) {
        const int count = length(words);
        words.resize(count + 3);
        for (int first = 0; first < count; first += 4) use(first, &words[first]);
    }

    // One stream makes it safe to hand out again a block that a kernel has yet to finish with.
    int* obtain(Count words) override {
        void* block = nullptr;
        if (const cudaError_t result = cudaMalloc(&block, 4 * words); result != cudaErrorMemoryAllocation)
            check(result);
        else return cudaGetLastError(), nullptr;
        return static_cast<int*>(block);
    }
    void release(int* block) override { cudaFree(block); }
    Error exhausted() const override { return {VOPGEN_OUT_OF_MEMORY, "the GPU is out of memory"}; }

    // From ordinary memory, the call returns once the driver holds its own copy.
    void upload(int* to, const int* from, Count words) override {
        check(cudaMemcpyAsync(to, from, 4 * words, cudaMemcpyHostToDevice, nullptr));
    }
    void download(int* to, const int* from, Count words) override {
        check(cudaMemcpy(to, from, 4 * words, cudaMemcpyDeviceToHost));
    }
};

}  // namespace

std::unique_ptr<Target> open_cuda() { return std::make_unique<CudaTarget>(); }

}  // namespace vopgen::standalone
