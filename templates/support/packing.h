// A vector volume, packed for sampling: each voxel is x, y, z and a zero in a row. Each axis has one more voxel,
// which repeats the last, or the first if the volume wraps. An attribute is packed as one row that wraps, with no voxels
// on the other axes.
struct Packing {
    const int* voxels;
    int stride, resx, resy, resz, wraps;
    int* packed;

    VOPGEN_PRIMITIVE int within(int at, int count) const { return at < count ? at : wraps ? 0 : count - 1; }
    // Where the voxels of one of the packed rows begin.
    VOPGEN_PRIMITIVE const int* source(int row) const {
        return voxels + (within(row / (resy + 1), resz) * resy + within(row % (resy + 1), resy)) * resx;
    }
};
