__kernel void median_3x3(__global const uchar *in, __global uchar *out, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    uchar window[9];
    int count = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            window[count++] = in[min(max(y + dy, 0), height - 1) * width + min(max(x + dx, 0), width - 1)];
    // Five passes of selection put the median in place.
    for (int i = 0; i < 5; i++) {
        for (int j = i + 1; j < 9; j++) {
            uchar low = min(window[i], window[j]);
            window[j] = max(window[i], window[j]);
            window[i] = low;
        }
    }
    out[y * width + x] = window[4];
}
