// The least value under a disc.
__kernel void erode_mask(__global const uchar *in, __global uchar *out, int width, int height, int radius)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    uchar least = 255;
    for (int dy = -radius; dy <= radius; dy++) {
        for (int dx = -radius; dx <= radius; dx++) {
            int u = x + dx, v = y + dy;
            if (dx * dx + dy * dy <= radius * radius && u >= 0 && u < width && v >= 0 && v < height)
                least = min(least, in[v * width + u]);
        }
    }
    out[y * width + x] = least;
}
