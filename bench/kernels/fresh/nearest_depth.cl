// Draws a cloud of points, with 12-bit coordinates, into a depth buffer.
__kernel void nearest_depth(__global const int *points, __global int *depths, int width, int height, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    int z = points[3 * i + 2];
    int x = width / 2 + (points[3 * i] - 2048) * 256 / (z + 2048);
    int y = height / 2 + (points[3 * i + 1] - 2048) * 256 / (z + 2048);
    if (x >= 0 && x < width && y >= 0 && y < height)
        atomic_min(&depths[y * width + x], z);
}
