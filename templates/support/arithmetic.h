#ifndef VOPGEN_ARITHMETIC_H
#define VOPGEN_ARITHMETIC_H

namespace vopgen {

// Results must not depend on a rounding or flush-to-zero mode that another library left on the thread.
struct StandardArithmetic {
#if defined(__x86_64__)
    const unsigned before = __builtin_ia32_stmxcsr();
    StandardArithmetic() { __builtin_ia32_ldmxcsr(0x1f80); }
    ~StandardArithmetic() { __builtin_ia32_ldmxcsr(before); }
#else
    unsigned long long before;
    StandardArithmetic() { asm volatile("mrs %0, fpcr\n msr fpcr, xzr" : "=r"(before) : : "memory"); }
    ~StandardArithmetic() { asm volatile("msr fpcr, %0" : : "r"(before) : "memory"); }
#endif
};

}  // namespace vopgen

#endif
