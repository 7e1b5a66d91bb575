#define AT(dx, dy) ((int)in[(y + (dy)) * width + x + (dx)])

__kernel void sobel(__global const uchar *in, __global uchar *out, uint width, uint height)
{
    uint x = get_global_id(0), y = get_global_id(1);
    if (x == 0 || y == 0 || x >= width - 1 || y >= height - 1)
        return;
    int gx = AT(1, -1) + 2 * AT(1, 0) + AT(1, 1) - AT(-1, -1) - 2 * AT(-1, 0) - AT(-1, 1);
    int gy = AT(-1, 1) + 2 * AT(0, 1) + AT(1, 1) - AT(-1, -1) - 2 * AT(0, -1) - AT(1, -1);
    out[y * width + x] = convert_uchar_sat(abs(gx) + abs(gy));
}
