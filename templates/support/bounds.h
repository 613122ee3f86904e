// Bounds are found as the least of ints that sort as the floats do, which no order of work can change. The upper
// bound is kept inverted, and a NaN counts for nothing.
constexpr int NO_BOUND = 0x7fffffff;

VOPGEN_PRIMITIVE void widen(int bits, int& low, int& high) {
    const bool is_number = (bits & 0x7fffffff) <= 0x7f800000;
    const int key = bits ^ (bits >> 31 & 0x7fffffff);
    const int lower = is_number ? key : NO_BOUND, higher = is_number ? ~key : NO_BOUND;
    low = lower < low ? lower : low;
    high = higher < high ? higher : high;
}
