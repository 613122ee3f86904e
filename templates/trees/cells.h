// A grid is one table of words: a header, the points in the order of their cells, and where each cell's points start.
//
// Space is cut into columns along z, a unit square each, and those into SLICES cells a unit. A column's cells are
// numbered in a row, so a query reads one stretch of points from each of nine columns. The numbers wrap, so there are
// no bounds: places that are far apart may share a cell. The steps keep columns within two of each other from doing so.
//
// The points of a TILE of cells lie together, and the tiles in any order. After a tile's starts comes its end.
constexpr int GRID = -1, SLICES = 4, TILE = 2048;

struct alignas(16) Cells {
    float scale;  // from the scene's units; infinite until a radius is known
    unsigned x_step, y_step, last;  // the last cell's number is 1 below a power of two

    // Outliers go to the edge. That brings no two points further apart, and keeps rounding below the MARGIN.
    static constexpr float MARGIN = 0x1p-6f;
    VOPGEN_PRIMITIVE Point place(const Point& p) const {
        const auto part = [&](float x) { return fminf(fmaxf(x * scale, -0x1p16f), 0x1p16f); };
        return {part(p.x), part(p.y), part(p.z)};
    }
    VOPGEN_PRIMITIVE unsigned number(int x, int y, int slice) const { return (x * x_step + y * y_step + slice) & last; }
};

struct GridHeader {
    int mark;  // GRID, which neither a tree nor a list of points starts with
    int count;
    int widest, is_crowded;  // why searches gave up: the bits of the greatest radius that did not fit, or too many points
    Cells cells;
};

// A point is its position and then its number.
VOPGEN_PRIMITIVE float4* points_of(const Table& grid) { return reinterpret_cast<float4*>(grid.data + sizeof(GridHeader) / 4); }
VOPGEN_PRIMITIVE int* starts_of(const Table& grid, int count) { return reinterpret_cast<int*>(points_of(grid) + count); }
VOPGEN_PRIMITIVE unsigned start_of(unsigned cell) { return cell + cell / TILE * 4; }
VOPGEN_PRIMITIVE int floor_of(float x) { return int(floorf(x)); }
