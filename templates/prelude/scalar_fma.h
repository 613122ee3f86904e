// A correctly rounded fused multiply-add on the host, also where the processor has no such instruction.
#if defined(__CUDACC__)
#elif defined(__FMA__) || defined(__aarch64__)
#define VOPGEN_HAS_FMA
VOPGEN_PRIMITIVE float scalar_fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
#else
// The product is exact as a double. Rounding the sum to odd makes the rounding to float the only one.
VOPGEN_CALLED float scalar_fma(float a, float b, float c) {
    const double product = double(a) * b, sum = product + c, part = sum - product;
    const double error = (product - (sum - part)) + (c - part);
    long long bits = __builtin_bit_cast(long long, sum);
    if ((error < 0 || error > 0) && !(bits & 1)) bits += (error < 0) == (sum < 0) ? 1 : -1;
    return float(__builtin_bit_cast(double, bits));
}
#endif
