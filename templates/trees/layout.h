// A search tree is one table of words: a header, the leaves, then each level of nodes up to the root.
//
// Items (points, or the triangles and segments of primitives) lie along a Hilbert curve, FAN to a leaf. Block b of a
// level has the blocks from b * FAN on, of the level below, as its children. A block is some rows of FAN words:
//
//   row 0       an item's number, or the least of those under a child
//   rows 1...   a point; or three corners and a thickness; or the low and high corners of a child's box
//
// An item that is missing, left out or not finite is NaN, and a box around nothing runs from +infinity to -infinity.
// Word 0 of the header is the root's level, and word 1 + n is where level n starts. Leaves are level 0.
#if defined(__CUDACC__)
constexpr int FAN = 8, MOST_LEVELS = 11;
#else
constexpr int FAN = 16, MOST_LEVELS = 9;
#endif
constexpr int POINT_ROWS = 4, PIECE_ROWS = 11, NODE_ROWS = 7;
constexpr int NO_ITEM = 0x7fffffff, INFINITE_BITS = 0x7f800000;

#if defined(__CUDACC__)
VOPGEN_PRIMITIVE int bits_of(float x) { return __float_as_int(x); }
VOPGEN_PRIMITIVE float float_of(int bits) { return __int_as_float(bits); }
#else
VOPGEN_PRIMITIVE int bits_of(float x) { return __builtin_bit_cast(int, x); }
VOPGEN_PRIMITIVE float float_of(int bits) { return __builtin_bit_cast(float, bits); }
#endif

// Both give the first operand on a tie or a NaN.
template <class T> VOPGEN_PRIMITIVE T lesser(T a, T b) { return disguised(b) < a ? b : a; }
template <class T> VOPGEN_PRIMITIVE T greater(T a, T b) { return disguised(b) > a ? b : a; }

template <class T> struct Triple {
    T x, y, z;
    VOPGEN_PRIMITIVE Triple operator+(const Triple& b) const { return {x + b.x, y + b.y, z + b.z}; }
    VOPGEN_PRIMITIVE Triple operator-(const Triple& b) const { return {x - b.x, y - b.y, z - b.z}; }
    VOPGEN_PRIMITIVE Triple operator*(T by) const { return {x * by, y * by, z * by}; }
    VOPGEN_PRIMITIVE T dot(const Triple& b) const { return x * b.x + y * b.y + z * b.z; }
    VOPGEN_PRIMITIVE T squared() const { return dot(*this); }
    VOPGEN_PRIMITIVE Triple cross(const Triple& b) const {
        return {y * b.z - z * b.y, z * b.x - x * b.z, x * b.y - y * b.x};
    }
    VOPGEN_PRIMITIVE Triple lower(const Triple& b) const { return {lesser(x, b.x), lesser(y, b.y), lesser(z, b.z)}; }
    VOPGEN_PRIMITIVE Triple upper(const Triple& b) const { return {greater(x, b.x), greater(y, b.y), greater(z, b.z)}; }
};
typedef Triple<float> Point;

VOPGEN_PRIMITIVE bool is_finite(const Point& p) { return (p - p).squared() == 0; }
