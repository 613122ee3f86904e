// What the processor at hand can do. Like all of runtime/, this is compiled for the oldest of its kind.
#include <cstdlib>
#include <thread>

#include "target.h"
#if defined(__x86_64__)
#include <cpuid.h>
#endif
#if defined(__linux__)
#include <sched.h>
#endif

namespace vopgen::standalone {

#if defined(__x86_64__)
namespace {

// The N of the widest x86-64-vN that this processor and its operating system run.
int x86_level() {
    const auto has = [](unsigned word, List<int> bits) {
        return std::all_of(bits.begin(), bits.end(), [&](int bit) { return word >> bit & 1; });
    };
    unsigned a, b, c, d, basic = 0, extended = 0, structured = 0, saved_state;
    __get_cpuid(1, &a, &b, &basic, &d);
    __get_cpuid(0x80000001, &a, &b, &extended, &d);
    __get_cpuid_count(7, 0, &a, &structured, &c, &d);
    if (!has(basic, {0, 9, 13, 19, 20, 23})) return 1;  // SSE3, SSSE3, CMPXCHG16B, SSE4.1, SSE4.2, POPCNT
    if (!has(basic, {12, 22, 27, 28, 29})) return 2;  // FMA, MOVBE, XGETBV, AVX, F16C
    asm volatile("xgetbv" : "=a"(saved_state), "=d"(d) : "c"(0));
    if (!has(saved_state, {1, 2}) || !has(structured, {3, 5, 8}) || !has(extended, {5})) return 2;  // BMI, AVX2, LZCNT
#if defined(__APPLE__)
    saved_state |= 0xe0;  // macOS turns AVX-512 on when it is first used
#endif
    return has(saved_state, {5, 6, 7}) && has(structured, {16, 17, 28, 30, 31}) ? 4 : 3;  // F, DQ, CD, BW, VL
}

}  // namespace

string checked_profile() {
    constexpr Text instructions[] = {"", "", "SSE4.2", "AVX2", "AVX-512"};
    const int level = x86_level();
    if (level >= VOPGEN_X86_LEVEL) return instructions[VOPGEN_X86_LEVEL];
    const string advice = level < 2 ? "" : "; build it again with cmake -DVOPGEN_PROFILE=x86-64-v" + to_string(level);
    throw Error{VOPGEN_UNAVAILABLE, "this was built for x86-64-v" + to_string(VOPGEN_X86_LEVEL) +
                                        ", and this processor lacks its " + instructions[VOPGEN_X86_LEVEL] + advice};
}
#else
string checked_profile() { return "NEON"; }
#endif

int thread_count() {
    if (const Text chosen = std::getenv("VOPGEN_THREADS"); chosen && *chosen) {
        char* end;
        const long count = std::strtol(chosen, &end, 10);
        if (!*end && count >= 1 && count <= 1024) return int(count);
        throw Error{VOPGEN_BAD_ARGUMENT,
                    "VOPGEN_THREADS is " + in_quotes(chosen) + "; expected a number from 1 to 1024"};
    }
#if defined(__linux__)
    if (cpu_set_t allowed; !sched_getaffinity(0, sizeof allowed, &allowed)) return CPU_COUNT(&allowed);
#endif
    return std::max(int(std::thread::hardware_concurrency()), 1);
}

}  // namespace vopgen::standalone
