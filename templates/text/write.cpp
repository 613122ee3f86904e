// The host's entry points for writing text. Follows format.h.
using namespace vgtext;

VG_TEXT_EXPORT i64 format_rows(char* out, i64 begin, i64 end, const Column* columns, int count, u64 after, int length) {
    char* at = out;
    for (i64 row = begin; row < end; ++row) {
        at = put_row(at, columns, count, row);
        put8(at, after);
        at += length;
    }
    return at - out;
}

VG_TEXT_EXPORT i64 format_faces(char* out, i64 begin, i64 end, const Faces* faces) {
    char* at = out;
    for (i64 primitive = begin; primitive < end; ++primitive) at = put_face(at, *faces, primitive);
    return at - out;
}

// Numbers the distinct rows in order of first appearance, and returns how many there are. `table` is a zeroed hash
// table with more slots than rows; `firsts` gets the first row of each kind.
VG_TEXT_EXPORT i64 number_rows(const Column* columns, int count, i64 rows, int* table, i64 slots, int* numbers, int* firsts) {
    auto word = [&](int column, i64 row) { return *(const u32*)(columns[column].data + row * columns[column].stride); };
    int distinct = 0;
    for (i64 row = 0; row < rows; ++row) {
        u64 hash = 0;
        for (int column = 0; column < count; ++column) {
            hash = (hash ^ hash >> 29 ^ word(column, row)) * 0x9e3779b97f4a7c15ull;
        }
        for (i64 slot = i64((hash >> 32) * u64(slots) >> 32);; slot = slot + 1 < slots ? slot + 1 : 0) {
            if (!table[slot]) firsts[distinct] = int(row), table[slot] = ++distinct;
            int number = table[slot] - 1;
            bool same = true;
            for (int column = 0; column < count; ++column) same &= word(column, row) == word(column, firsts[number]);
            if (same) {
                numbers[row] = number;
                break;
            }
        }
    }
    return distinct;
}
