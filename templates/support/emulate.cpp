// CUDA text, unchanged, on the host. A block's threads take turns, each on a stack of its own so that it can wait for
// the others. The compiler calls `check` before every access to memory, and a bad one ends the launch instead.
#define VOPGEN_UNCHECKED __attribute__((no_sanitize("kernel-address")))
#define VOPGEN_PRIMITIVE static inline
#define VOPGEN_CALLED static
namespace emulator {
{% include "prelude/scalar_fma.h" %}
#undef VOPGEN_PRIMITIVE
#undef VOPGEN_CALLED

// Memory that a kernel was given. It may write only the first `size` words of each row of `stride`.
struct Region { char *begin, *end; long long stride, size; };

// As vopgen/targets/emulate.py lays it out. The last four say what went wrong, if anything did.
struct Launch {
    void** arguments;
    Region* regions;
    char* stacks;
    long long region_count, blocks, threads, stack_bytes;
    long long fault, block, thread;
    char* address;
};
enum Fault { NONE, READ, WRITE };
enum State { NEW, READY, AT_BARRIER, DONE };
struct Context { void *stack, *place, *frame; };
struct Index { unsigned x, y, z; };

static Launch launch;
static void (*kernel)(void**);
static Context scheduler, contexts[1024];
static State states[1024];
static int exchanged[1024];
static Index threadIdx, blockIdx, blockDim, gridDim;

#if defined(__clang__)
#define VOPGEN_OPAQUE __attribute__((noinline))
#else
#define VOPGEN_OPAQUE __attribute__((noipa))
#endif

// Leave off here, to go on once something switches back to `from`. Callers must assume that anything has changed.
VOPGEN_UNCHECKED VOPGEN_OPAQUE static void switch_to(Context* to, Context* from) {
#if defined(__x86_64__)
    asm volatile(
        "leaq 1f(%%rip), %%rax; movq %%rsp, 0(%1); movq %%rax, 8(%1); movq %%rbp, 16(%1);"
        "movq 0(%0), %%rsp; movq 16(%0), %%rbp; jmpq *8(%0); 1:"
        : "+S"(to), "+D"(from) :
        : "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "xmm6", "xmm7", "xmm8", "xmm9",
          "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "cc", "memory");
#else
    register Context* next asm("x0") = to;
    register Context* last asm("x1") = from;
    asm volatile(
        "adr x2, 1f\n mov x3, sp\n stp x3, x2, [%1]\n str x29, [%1, 16]\n"
        "ldp x3, x2, [%0]\n ldr x29, [%0, 16]\n mov sp, x3\n br x2\n 1:"
        : "+r"(next), "+r"(last) :
        : "x2", "x3", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x30", "d8", "d9", "d10", "d11",
          "d12", "d13", "d14", "d15", "cc", "memory");
#endif
}

VOPGEN_UNCHECKED static void pause(State state) {
    states[threadIdx.x] = state;
    switch_to(&scheduler, &contexts[threadIdx.x]);
}

VOPGEN_UNCHECKED static void run_thread() {
    kernel(launch.arguments);
    pause(DONE);
}

// Threads and blocks go last first, so that code which counts on their order gives other results than on the CPU.
VOPGEN_UNCHECKED static void run_block() {
    const int threads = launch.threads;
    for (int thread = 0; thread < threads; ++thread) states[thread] = NEW;
    for (int stacks_taken = 0, running = threads; running;) {
        int waiting = running = 0;
        for (int thread = threads; thread-- && !launch.fault;) {
            const bool is_new = states[thread] == NEW;
            if (is_new) {
                char* top = launch.stacks + (stacks_taken + 1) * launch.stack_bytes - 64;
#if defined(__x86_64__)
                top -= 8;  // as a call would leave it
#endif
                contexts[thread] = {top, reinterpret_cast<void*>(run_thread), nullptr};
            }
            threadIdx.x = thread;
            if (is_new || states[thread] == READY) switch_to(&contexts[thread], &scheduler);
            stacks_taken += is_new && states[thread] != DONE;
            running += states[thread] != DONE;
            waiting += states[thread] == AT_BARRIER;
        }
        if (launch.fault) return;
        for (int thread = 0; thread < threads && waiting && waiting == running; ++thread) {
            if (states[thread] == AT_BARRIER) states[thread] = READY;
        }
    }
}

VOPGEN_UNCHECKED static void run_grid(Launch* given, void (*entry)(void**)) {
    launch = *given, kernel = entry;
    gridDim = {unsigned(launch.blocks), 1, 1}, blockDim = {unsigned(launch.threads), 1, 1};
    for (blockIdx.x = gridDim.x; !launch.fault && blockIdx.x--;) run_block();
    *given = launch;
}

#if defined(__ELF__)
extern "C" __attribute__((visibility("hidden"))) char __ehdr_start[], _end[];
VOPGEN_UNCHECKED static bool is_static(char* at) { return at >= __ehdr_start && at < _end; }
#else
VOPGEN_UNCHECKED static bool is_static(char* at) { return (unsigned long long)(at - (char*)&launch + (1 << 22)) < 1 << 23; }
#endif

VOPGEN_UNCHECKED __attribute__((noinline)) static void check(void* address, long long bytes, Fault kind) {
    static long long last;
    char* at = static_cast<char*>(address);
    if (at >= launch.stacks && at < launch.stacks + launch.threads * launch.stack_bytes) return;
    for (long long tried = 0; tried < launch.region_count; ++tried, ++last) {
        if (last >= launch.region_count) last = 0;
        const Region& region = launch.regions[last];
        if (at < region.begin || at + bytes > region.end) continue;
        if (kind == READ || (at + bytes - 1 - region.begin) / 4 % region.stride < region.size) return;
    }
    if (is_static(at)) return;
    launch.fault = kind, launch.block = blockIdx.x, launch.thread = threadIdx.x, launch.address = at;
    pause(DONE);
}

// The value of another thread of the warp, or this one's own if there is no such lane.
VOPGEN_UNCHECKED static int shuffle(int value, int lane) {
    exchanged[threadIdx.x] = value;
    pause(READY);
    if (lane >= 0 && lane < 32) value = exchanged[threadIdx.x / 32 * 32 + lane];
    pause(READY);
    return value;
}

// Calls a kernel as the driver does, with a pointer to each argument.
template <int At, class Kernel, class... Taken>
VOPGEN_UNCHECKED static void unpack(Kernel run, void (*)(), void**, Taken... taken) { run(taken...); }
template <int At, class Kernel, class Next, class... Rest, class... Taken>
VOPGEN_UNCHECKED static void unpack(Kernel run, void (*)(Next, Rest...), void** arguments, Taken... taken) {
    unpack<At + 1>(run, static_cast<void (*)(Rest...)>(nullptr), arguments, taken..., *static_cast<Next*>(arguments[At]));
}
}  // namespace emulator

#define VOPGEN_HOOK extern "C" VOPGEN_UNCHECKED __attribute__((used)) void
{% for verb, kind in (("load", "READ"), ("store", "WRITE")) %}
{% for bytes in (1, 2, 4, 8, 16) %}
VOPGEN_HOOK __asan_{{ verb }}{{ bytes }}_noabort(void* at) { emulator::check(at, {{ bytes }}, emulator::{{ kind }}); }
{% endfor %}
VOPGEN_HOOK __asan_{{ verb }}N_noabort(void* at, __INTPTR_TYPE__ bytes) { emulator::check(at, bytes, emulator::{{ kind }}); }
{% endfor %}
VOPGEN_HOOK __asan_handle_no_return() {}

// CUDA's own names, as its programming guide defines them.
#define __CUDACC__
#define __device__
#define __global__ __attribute__((noinline))
#define __shared__ static
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __launch_bounds__(...)
using emulator::blockDim, emulator::blockIdx, emulator::gridDim, emulator::threadIdx;

static inline float __fmaf_rn(float a, float b, float c) { return emulator::scalar_fma(a, b, c); }
static inline float __fsqrt_rn(float x) { return __builtin_sqrtf(x); }
static inline double __dsqrt_rn(double x) { return __builtin_sqrt(x); }
static inline float rsqrtf(float x) { return 1 / __builtin_sqrtf(x); }
static inline unsigned __funnelshift_l(unsigned low, unsigned high, int by) { return (1ull * high << 32 | low) << by >> 32; }
#define fabsf __builtin_fabsf
#define fminf __builtin_fminf
#define fmaxf __builtin_fmaxf
#define __clz __builtin_clz
#define __clzll __builtin_clzll
#define __ffs __builtin_ffs
#define __popc __builtin_popcount
#define floorf __builtin_floorf
#define ceilf __builtin_ceilf
#define truncf __builtin_truncf
#define rintf __builtin_rintf
static inline int __float2int_rz(float x) {
    return x != x ? 0 : x >= 2147483648.0f ? 2147483647 : x < -2147483648.0f ? -2147483647 - 1 : int(x);
}
// A GPU's arithmetic makes another NaN than a processor's does, which shows up any code that looks at a NaN's bits.
static inline int __float_as_int(float x) {
    const int bits = __builtin_bit_cast(int, x);
    return (bits & 0x7fffffff) == 0x7fc00000 ? 0x7fffffff : bits;
}
static inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
struct alignas(16) float4 { float x, y, z, w; };
template <class T> static inline T __ldg(const T* place) { return *place; }
static inline int min(int a, int b) { return a < b ? a : b; }
static inline int max(int a, int b) { return a > b ? a : b; }
static inline int atomicAdd(int* place, int amount) { return __atomic_fetch_add(place, amount, __ATOMIC_RELAXED); }
static inline int atomicMin(int* place, int value) { const int old = *place; *place = min(old, value); return old; }
static inline int atomicMax(int* place, int value) { const int old = *place; *place = max(old, value); return old; }
static inline unsigned atomicOr(unsigned* place, unsigned bits) { const unsigned old = *place; *place |= bits; return old; }
static inline unsigned __activemask() { return 1u << threadIdx.x % 32; }  // a warp may diverge at any time
static inline void __syncthreads() { emulator::pause(emulator::AT_BARRIER); }
static inline void __threadfence() {}
static inline void __syncwarp() { emulator::pause(emulator::READY); }
static inline int __shfl_sync(unsigned, int value, int lane) { return emulator::shuffle(value, lane % 32); }
static inline int __shfl_up_sync(unsigned, int value, int by) { return emulator::shuffle(value, int(threadIdx.x % 32) - by); }
static inline int __shfl_down_sync(unsigned, int value, int by) { return emulator::shuffle(value, threadIdx.x % 32 + by); }

{{ source }}

#if defined(_WIN32)
#define VOPGEN_ENTRY extern "C" __declspec(dllexport) VOPGEN_UNCHECKED void
#else
#define VOPGEN_ENTRY extern "C" __attribute__((visibility("default"))) VOPGEN_UNCHECKED void
#endif
{% for name in kernels %}
VOPGEN_UNCHECKED static void enter_{{ name }}(void** arguments) { emulator::unpack<0>({{ name }}, {{ name }}, arguments); }
VOPGEN_ENTRY emulate_{{ name }}(emulator::Launch* launch) { emulator::run_grid(launch, enter_{{ name }}); }
{% endfor %}
