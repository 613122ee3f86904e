// Numbers as text. Integer arithmetic only, with no headers and no libc, so every target writes the same bytes.
// Each function returns the end of what it wrote, and may scribble on up to `slack` bytes beyond that end.
#ifndef VOPGEN_TEXT_FORMAT_H
#define VOPGEN_TEXT_FORMAT_H

#ifdef __CUDACC__
#define VG_TEXT_FUNCTION __device__ inline
#define VG_TEXT_TABLE __device__ const
#else
#define VG_TEXT_FUNCTION inline __attribute__((always_inline))
#define VG_TEXT_TABLE constexpr
#endif

namespace vgtext {

using u32 = unsigned;
using u64 = unsigned long long;
using i64 = long long;

constexpr int longest_number = 15;  // -0.000123456789
constexpr int slack = 24;
constexpr int fraction_bits = 36;
constexpr u64 ascii_zeros = 0x3030303030303030ull;

// For each biased exponent: the gap between neighbouring floats, as scale * 10^power with the scale in [1, 10).
struct Gaps {
    u64 scale[255];  // fixed point
    signed char power[255];
};

VG_TEXT_FUNCTION constexpr Gaps make_gaps() {
    Gaps gaps{};
    double scale = 0.70064923216240853546;  // 2^-150, in units of 10^-45
    int power = -45;
    for (int exponent = 0; exponent < 255; ++exponent) {
        gaps.scale[exponent] = u64(scale * double(1ull << fraction_bits) + 0.5);
        gaps.power[exponent] = (signed char)power;
        scale *= 2;
        if (scale >= 9.9999) scale /= 10, ++power;
    }
    gaps.scale[0] = gaps.scale[1];  // denormals are spaced like the smallest normal numbers
    return gaps;
}

VG_TEXT_TABLE Gaps gaps = make_gaps();

VG_TEXT_FUNCTION void put8(char* out, u64 bytes) {
#ifdef __CUDACC__
    for (int i = 0; i < 8; ++i) out[i] = char(bytes >> 8 * i);
#else
    __builtin_memcpy(out, &bytes, 8);
#endif
}

// How many bytes remain once the zero bytes at the high end are dropped. No byte may exceed 127.
VG_TEXT_FUNCTION int used_bytes(u64 bytes) {
#ifdef __CUDACC__
    return (70 - __clzll(bytes << 1 | 1)) >> 3;
#else
    return (70 - __builtin_clzll(bytes << 1 | 1)) >> 3;
#endif
}

// The eight decimal digits of a number below 10^8, one a byte, the first in the lowest byte.
VG_TEXT_FUNCTION u64 eight_digits(u32 number) {
    u64 high = number / 10000;
    u64 fours = high | (number - high * 10000) << 32;
    u64 hundreds = (fours * 10486 >> 20) & 0x7f0000007full;
    u64 twos = hundreds | (fours - hundreds * 100) << 16;
    u64 tens = (twos * 103 >> 10) & 0x000f000f000f000full;
    return tens | (twos - tens * 10) << 8;
}

VG_TEXT_FUNCTION char* put_int(char* out, int value) {
    *out = '-';
    out += value < 0;
    u32 number = value < 0 ? 0u - u32(value) : u32(value);
    int length = 8;
    if (number >= 100000000) {
        u32 high = number / 100000000;
        if (high >= 10) *out++ = char('0' + high / 10);
        *out++ = char('0' + high % 10);
        number %= 100000000;
    } else {
        length = 1 + (number >= 10) + (number >= 100) + (number >= 1000) + (number >= 10000) + (number >= 100000) +
                 (number >= 1000000) + (number >= 10000000);
    }
    put8(out, (eight_digits(number) + ascii_zeros) >> 8 * (8 - length));
    return out + length;
}

// Short digits that read back to these bits. They keep clear of the midpoints between floats, so a parser that rounds
// to a double first reaches the same float. Every NaN is "nan" or "-nan".
VG_TEXT_FUNCTION char* put_float(char* out, u32 bits) {
    *out = '-';
    out += bits >> 31;
    u32 exponent = bits >> 23 & 255;
    u64 mantissa = bits & 0x7fffff;
    u32 row = exponent;
    if (mantissa != 0 && exponent - 1 < 254) {
        mantissa |= 1 << 23;
    } else if (exponent == 255) {
        put8(out, mantissa ? 'n' | 'a' << 8 | 'n' << 16 : 'i' | 'n' << 8 | 'f' << 16);
        return out + 3;
    } else if (exponent != 0) {  // a power of two: the gap below it is half as wide
        mantissa = 1 << (exponent > 1 ? 24 : 23);
        row = exponent - 1;
    } else if (mantissa == 0) {
        *out = '0';
        return out + 1;
    }

    // The nearest whole number of units always lies within half a gap. The nearest multiple of ten is shorter.
    u64 gap = gaps.scale[row];
    u64 value = mantissa * gap;
    u32 nearest = u32((value + (1ull << (fraction_bits - 1))) >> fraction_bits);
    u32 rounder = (u32(value >> fraction_bits) + 5) / 10 * 10;
    u64 reach = gap / 2 - (1 << 24);  // less twice the worst error of `value`
    u32 within = -u32((u64(rounder) << fraction_bits) - value + reach < 2 * reach);
    u32 digits = nearest ^ ((nearest ^ rounder) & within);

    int power = gaps.power[row] + 8;  // of the first digit, once there are nine
    while (digits < 1000000) digits *= 10, --power;
    int lacks_one = digits < 100000000, lacks_two = digits < 10000000;
    digits *= 1 + 9 * lacks_one + 90 * lacks_two;
    power -= lacks_one + lacks_two;
    u32 first = digits / 100000000;
    u64 rest = eight_digits(digits - first * 100000000);
    int more = used_bytes(rest);
    rest += ascii_zeros;

    if (u32(power + 4) < 12) {  // no branch below depends on the number: mispredictions would double the time
        int small = power >> 31;
        int whole = power & ~small, zeros = -power & small;
        int start = zeros - small;
        put8(out, ascii_zeros);
        out[start] = char('0' + first);
        put8(out + start + 1, rest);
        out[whole + 1] = '.';
        put8(out + whole + zeros + 2, rest >> 8 * whole);
        int fraction = zeros + more - whole;
        return out + whole + 1 + ((fraction + 1) & -(fraction > 0));
    }
    out[0] = char('0' + first);
    out[1] = '.';
    put8(out + 2, rest);
    out += more ? more + 2 : 1;
    *out = 'e';
    return put_int(out + 1, power);
}

// One 32-bit number of each row, and the text that goes before it.
struct Column {
    const char* data;
    i64 stride;  // in bytes
    u64 before;  // up to eight characters, the first in the lowest byte
    int before_length;
    int is_int;
};

// A row takes at most `before_length + longest_number` bytes a column. The caller ends the line.
VG_TEXT_FUNCTION char* put_row(char* out, const Column* columns, int count, i64 row) {
    for (const Column* column = columns; column < columns + count; ++column) {
        u32 bits = *(const u32*)(column->data + row * column->stride);
        put8(out, column->before);
        out += column->before_length;
        out = column->is_int ? put_int(out, int(bits)) : put_float(out, bits);
    }
    return out;
}

struct Faces {
    const int* offsets;
    const unsigned char* closed;
    const int* points;   // this and the next two: an index from 0 for each vertex
    const int* uvs;      // or null
    const int* normals;  // or null
};

// An OBJ "f" or "l" line: at most 2 bytes and 33 a vertex. A polygon keeps its first vertex and reverses the others.
VG_TEXT_FUNCTION char* put_face(char* out, const Faces& faces, i64 primitive) {
    int begin = faces.offsets[primitive], end = faces.offsets[primitive + 1];
    if (begin == end) return out;
    bool closed = faces.closed[primitive];
    bool normals = faces.normals && closed;  // OBJ has no normals on lines
    *out++ = closed ? 'f' : 'l';
    for (int corner = 0; corner < end - begin; ++corner) {
        int vertex = closed && corner ? end - corner : begin + corner;
        *out++ = ' ';
        out = put_int(out, faces.points[vertex] + 1);
        if (faces.uvs || normals) *out++ = '/';
        if (faces.uvs) out = put_int(out, faces.uvs[vertex] + 1);
        if (normals) {
            *out++ = '/';
            out = put_int(out, faces.normals[vertex] + 1);
        }
    }
    *out++ = '\n';
    return out;
}

}  // namespace vgtext
#endif
