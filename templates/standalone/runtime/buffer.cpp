#include "buffer.h"

#include <atomic>
#include <cstdint>
#include <cstdlib>
#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace vopgen::standalone {
namespace {

constexpr int SPARE = 64;  // elements past the end, which the last lanes of a CPU kernel run over

// Rows start on 128 bytes. Long ones are staggered, so that an element's components use different cache sets.
int stride_for(Count elements) {
    const Count words = std::min(elements, MOST_ELEMENTS) + SPARE;
    return int(words < 1024 ? divided_up(words, 32) * 32 : divided_up(words, 1024) * 1024 + 288);
}

// Zeros that start on a cache line, or if they are many on a large page.
std::shared_ptr<int> aligned_zeros(Count words) {
    constexpr std::size_t LARGE_PAGE = 1 << 21;
    const std::size_t bytes = 4 * words, boundary = bytes >= 2 * LARGE_PAGE ? LARGE_PAGE : 64;
    char* const block = static_cast<char*>(std::calloc(bytes + boundary, 1));
    if (!block) throw std::bad_alloc();
    char* const start = block + -reinterpret_cast<std::uintptr_t>(block) % boundary;
#if defined(__linux__)
    if (boundary == LARGE_PAGE) madvise(start, bytes, MADV_HUGEPAGE);
#endif
    return {reinterpret_cast<int*>(start), [block](int*) { std::free(block); }};
}

}  // namespace

Version new_version() {
    static std::atomic<Version> last{0};
    return ++last;
}

Buffer::Buffer(Type type, DeviceMemory* memory, Count count)
    : type_(type), memory_(memory), stride_(stride_for(count)) {
    resize(count);
}

int Buffer::capacity() const { return stride_ - SPARE; }

const int* Buffer::row(int component) { return host_side() + Count(component) * stride_; }

int* Buffer::changed_row(int component) {
    int* const words = host_side();
    changed(false);
    return words + Count(component) * stride_;
}

int* Buffer::address(bool writing) {
    int* const words = memory_ ? device_side() : host_side();
    if (writing) changed(memory_ != nullptr);
    return words;
}

void Buffer::resize(Count count) {
    if (count > MOST_ELEMENTS) {
        throw Error{VOPGEN_FAILED, to_string(count) + " elements are more than a geometry's limit of 2,000,000,000"};
    }
    if (count > capacity()) {
        reallocate(stride_for(std::max(count, Count(capacity()) * 3 / 2)), count_);
    } else if (count < count_ && count < capacity() / 4 && capacity() / 4 > 16384) {
        reallocate(stride_for(count * 3 / 2), int(count));
    }
    if (count != count_) count_ = int(count), version_ = new_version();
}

void Buffer::discard(Count count) {
    host_is_current_ = device_is_current_ = false;
    resize(count);
}

void Buffer::assign(const Words& rows) {
    discard(rows.size() / size_of(type_));
    copy_rows(false, changed_row(), stride_, rows.data(), count_, count_);
}

void Buffer::fill(const Words& value, int begin) {
    if (!begin) discard(count_);
    int* words = address(true) + begin;
    for (int component = 0; component < size_of(type_); ++component, words += stride_) {
        if (memory_) memory_->fill(words, count_ - begin, value[component]);
        else std::fill_n(words, count_ - begin, value[component]);
    }
}

void Buffer::copy_from(Buffer& other) {
    discard(other.count_);
    copy_rows(memory_ != nullptr, address(true), stride_, other.address(), other.stride_, count_);
    version_ = other.version_;
}

void Buffer::replace_device_side(std::shared_ptr<int> words) {
    device_ = std::move(words);
    changed(true);
}

void Buffer::changed(bool on_device) {
    host_is_current_ = !on_device, device_is_current_ = on_device;
    version_ = new_version();
}

// Moves the current side, preferring the device's, and lets the other go.
void Buffer::reallocate(int stride, int kept) {
    std::shared_ptr<int> host, device;
    const Count words = Count(size_of(type_)) * stride;
    if (device_is_current_) {
        device = memory_->allocate(words);
        copy_rows(true, device.get(), stride, device_.get(), stride_, kept);
    } else if (host_is_current_) {
        host = aligned_zeros(words);
        copy_rows(false, host.get(), stride, host_.get(), stride_, kept);
    }
    host_ = host, device_ = device, stride_ = stride;
    host_is_current_ = host != nullptr, device_is_current_ = device != nullptr;
}

void Buffer::copy_rows(bool on_device, int* to, Count to_stride, const int* from, Count from_stride, int count) const {
    for (int component = 0; count && component < size_of(type_); ++component) {
        if (on_device) memory_->copy(to + component * to_stride, from + component * from_stride, count);
        else std::copy_n(from + component * from_stride, count, to + component * to_stride);
    }
}

int* Buffer::host_side() {
    const Count words = Count(size_of(type_)) * stride_;
    if (!host_) host_ = aligned_zeros(words);
    if (device_is_current_ && !host_is_current_ && count_) {
        for (Count at = 0; at < words; at += stride_) memory_->download(host_.get() + at, device_.get() + at, count_);
    }
    host_is_current_ = true;
    return host_.get();
}

int* Buffer::device_side() {
    const Count words = Count(size_of(type_)) * stride_;
    if (!device_) device_ = memory_->allocate(words);
    if (host_is_current_ && !device_is_current_ && count_) {
        for (Count at = 0; at < words; at += stride_) memory_->upload(device_.get() + at, host_.get() + at, count_);
    }
    device_is_current_ = true;
    return device_.get();
}

}  // namespace vopgen::standalone
