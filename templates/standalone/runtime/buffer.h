// The CGBuffer: one attribute's values, on the host, on a device, or on both.
#pragma once
#include "target.h"

namespace vopgen::standalone {

constexpr Count MOST_ELEMENTS = 2000000000;
using Version = unsigned long long;
Version new_version();

// A row of 32-bit words for each component, in one allocation on each side that has been asked for. A side is copied
// only when it is stale and read. The version changes with the values.
class Buffer {
public:
    Buffer(Type type, DeviceMemory* memory, Count count = 0);
    Buffer(const Buffer&) = delete;

    Type type() const { return type_; }
    int count() const { return count_; }
    int stride() const { return stride_; }
    int capacity() const;
    Version version() const { return version_; }

    // A component's row on the host, good until the buffer is next resized.
    const int* row(int component = 0);
    int* changed_row(int component = 0);
    // Where kernels find the values. Say so if they will change them.
    int* address(bool writing = false);
    Table table(bool writing = false) { return {address(writing), count_, stride_}; }

    // Keeps the first `count` elements. New ones hold anything, until they are filled or stored to.
    void resize(Count count);
    // As `resize`, but it keeps none.
    void discard(Count count);
    // Replaces all the values, and their count, by rows laid end to end.
    void assign(const Words& rows);
    // Sets the elements from `begin` on to one value.
    void fill(const Words& value, int begin = 0);
    void copy_from(Buffer& other);
    // Adopts values that a kernel has laid out with the same stride.
    void replace_device_side(std::shared_ptr<int> words);

private:
    void changed(bool on_device);
    void reallocate(int stride, int kept);
    void copy_rows(bool on_device, int* to, Count to_stride, const int* from, Count from_stride, int count) const;
    int* host_side();
    int* device_side();

    Type type_;
    DeviceMemory* memory_;
    int count_ = 0, stride_;
    Version version_ = new_version();
    std::shared_ptr<int> host_, device_;
    bool host_is_current_ = false, device_is_current_ = false;  // neither, until there are values
};

using SharedBuffer = std::shared_ptr<Buffer>;

}  // namespace vopgen::standalone
