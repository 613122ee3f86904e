// Where kernels run.
#pragma once
#include "base.h"

namespace vopgen::standalone {

class Buffer;

// Memory apart from the host's. Sizes are in words, and work happens in the order asked for.
struct DeviceMemory {
    virtual ~DeviceMemory() = default;
    virtual std::shared_ptr<int> allocate(Count words) = 0;
    virtual void upload(int* to, const int* from, Count words) = 0;
    virtual void download(int* to, const int* from, Count words) = 0;
    virtual void copy(int* to, const int* from, Count words) = 0;
    virtual void fill(int* to, int words, int word) = 0;
};

// The stages of support/trees.cpp, each with roughly its instructions an item.
#define VOPGEN_TREE_STAGES(X) \
    X(sample, 30)             \
    X(place, 30)              \
    X(curve, 10)              \
    X(find_crowd, 4)          \
    X(bound_crowds, 60)       \
    X(fill_leaves, 30)        \
    X(fill_nodes, 100)        \
    X(count_digits, 4)        \
    X(sum_digits, 0)          \
    X(move_digits, 10)        \
    X(move_sorted, 10)

#define VOPGEN_ENUMERATOR(name, work) name,
enum class Stage { VOPGEN_TREE_STAGES(VOPGEN_ENUMERATOR) };
#undef VOPGEN_ENUMERATOR

struct Launch {
    const void* arguments;  // they start with the range of elements
    int count, times;  // of elements, and of sets of uniforms
    bool prepares;
};

struct Target {
    string name, description;
    DeviceMemory* memory = nullptr;  // null if kernels use the host's
    int fan = 16;  // of search trees, as in support/trees.cpp

    virtual ~Target() = default;
    virtual void launch(int kernel, const Launch& launch) = 0;
    virtual void launch(Stage stage, const void* arguments, int count) = 0;
    // Moves the elements whose `keep` is 1 to the front of each buffer, in order, and returns how many they are.
    virtual int compact(Buffer& keep, const vector<Buffer*>& buffers) = 0;
    // Sets six keys that bound the chosen points, or all if that is null.
    virtual void bounds(Buffer& positions, Buffer* chosen, Buffer& keys) = 0;
    virtual void pack(Buffer& voxels, const int resolution[3], bool wraps, Buffer& packed) = 0;
    // The stable order of keys as 64-bit numbers, or null if the target leaves sorting to the stages. `high` may be
    // null.
    virtual std::shared_ptr<int> order_of(const int* /* low */, const int* /* high */, int /* count */) { return {}; }
    virtual void synchronize() {}
};

std::unique_ptr<Target> open_cpu();
std::unique_ptr<Target> open_cuda();

// Throws if this processor lacks the instructions that the kernels were compiled for, and else names them.
string checked_profile();
// The processors that this process may use, or the number that VOPGEN_THREADS gives.
int thread_count();

}  // namespace vopgen::standalone
