// Each edge pixel votes for the lines through it. The angles' cosines and sines have 10 fractional bits.
__kernel void hough_lines(__global const uchar *edges, __constant int2 *directions, __global int *votes,
                          int angles, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height || edges[y * width + x] < 248)
        return;
    int reach = width + height;
    for (int a = 0; a < angles; a++) {
        int distance = (x * directions[a].x + y * directions[a].y) >> 10;
        atomic_inc(&votes[a * 2 * reach + reach + distance]);
    }
}
