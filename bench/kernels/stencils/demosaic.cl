// Bilinear colours from an RGGB sensor. The border stays black.
#define AT(dx, dy) ((int)raw[(y + (dy)) * width + x + (dx)])

__kernel void demosaic(__global const uchar *raw, __global uchar4 *out, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1)
        return;
    int centre = AT(0, 0);
    int across = (AT(-1, 0) + AT(1, 0)) / 2, down = (AT(0, -1) + AT(0, 1)) / 2;
    int corners = (AT(-1, -1) + AT(1, -1) + AT(-1, 1) + AT(1, 1)) / 4;
    int r, g, b;
    if ((x & 1) == (y & 1)) {
        g = (across + down) / 2;
        r = (y & 1) ? corners : centre;
        b = (y & 1) ? centre : corners;
    } else {
        g = centre;
        r = (y & 1) ? down : across;
        b = (y & 1) ? across : down;
    }
    out[y * width + x] = (uchar4)(r, g, b, 255);
}
