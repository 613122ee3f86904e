// A vector volume, interleaved for sampling: each voxel is x, y, z and a zero in a row. Each axis has one more voxel,
// which repeats the last, or the first if the volume wraps. An attribute is one row that wraps, with no voxels
// on the other axes.
VOPGEN_PRIMITIVE int interleaved_from(int at, int count, int wraps) { return at < count ? at : wraps ? 0 : count - 1; }

// Where the voxels of one of the interleaved rows begin.
VOPGEN_PRIMITIVE int interleaved_row_from(int row, int resx, int resy, int resz, int wraps) {
    return (interleaved_from(row / (resy + 1), resz, wraps) * resy + interleaved_from(row % (resy + 1), resy, wraps)) * resx;
}
