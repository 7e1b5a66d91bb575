__kernel void brighten(__global const uchar *in, __global uchar *out, int amount, int width, int height)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x < width && y < height) {
        int v = in[y * width + x] + amount;
        out[y * width + x] = v > 255 ? 255 : v;
    }
}
