// Where kernels run, and the instructions over columns that graph.h describes.
#pragma once
#include "memory.h"

namespace vopgen::standalone {

class Buffer;

// The stages of support/trees.cpp, each with roughly its instructions an item.
#define VOPGEN_TREE_STAGES(X) \
    X(sample, 30)             \
    X(place, 30)              \
    X(curve, 10)              \
    X(find_crowd, 4)          \
    X(bound_crowds, 60)       \
    X(fill_leaves, 30)        \
    X(fill_nodes, 100)

#define VOPGEN_ENUMERATOR(name, work) name,
enum class Stage { VOPGEN_TREE_STAGES(VOPGEN_ENUMERATOR) };
#undef VOPGEN_ENUMERATOR

struct Work {
    const void* arguments;  // they start with the range of elements
    int count, times;  // of elements, and of sets of uniforms
    bool prepares;
};

// The caller sizes every result.
struct Target {
    string name, description;
    HostMemory host;
    DeviceMemory* memory = nullptr;  // null if kernels use the host's
    int fan = 16;  // of search trees, as in support/trees.cpp

    virtual ~Target() = default;
    virtual void launch(const Launch& launch, const Work& work) = 0;
    virtual void launch(Stage stage, const void* arguments, int count) = 0;
    virtual void fill(Buffer& column, const Words& value) = 0;
    virtual void copy(int* to, int to_stride, const int* from, int from_stride, int count, int rows) = 0;
    virtual void take(Buffer& source, Buffer& indices, const Words& otherwise, Buffer& taken) = 0;
    virtual void scan(Buffer& counts, Buffer& offsets) = 0;
    // `rising` gets the keys in that order, unless it is null.
    virtual void sort(Buffer& keys, Buffer& order, Buffer* rising) = 0;
    // In place. A program asks this only of a processor.
    virtual void accumulate(Buffer&, Buffer&, Buffer&) { throw Error{VOPGEN_FAILED, "a GPU cannot add in order"}; }
    // How many flags are 1. It leaves in `known` what `move_kept` needs.
    virtual int count_kept(Buffer& keep, Buffer& known) = 0;
    // Copies the kept elements of every other buffer to the next. On the host the two may be one.
    virtual void move_kept(Buffer& keep, Buffer& known, const vector<Buffer*>& pairs) = 0;
    virtual void bounds(Buffer& positions, Buffer* chosen, Buffer& keys) = 0;
    virtual void interleave(Buffer& voxels, const int resolution[3], bool wraps, Buffer& copy) = 0;
    virtual void synchronize() {}
};

inline Count room_to_sort(Count keys) { return keys + keys / 16 + 1024; }  // as vector4s

std::unique_ptr<Target> open_cpu();
std::unique_ptr<Target> open_cuda();

// Throws if this processor lacks the instructions that the kernels were compiled for, and else names them.
string checked_profile();
// The processors that this process may use, or the number that VOPGEN_THREADS gives.
int thread_count();

}  // namespace vopgen::standalone
