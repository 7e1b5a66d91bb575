#define TILE 16

__kernel void transpose_tiled(__global const float *in, __global float *out, int width, int height)
{
    // The extra column keeps a GPU's memory banks apart.
    __local float tile[TILE * (TILE + 1)];
    int lx = get_local_id(0), ly = get_local_id(1);
    int x = get_global_id(0), y = get_global_id(1);
    if (x < width && y < height)
        tile[ly * (TILE + 1) + lx] = in[y * width + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    x = get_group_id(1) * TILE + lx;
    y = get_group_id(0) * TILE + ly;
    if (x < height && y < width)
        out[y * height + x] = tile[lx * (TILE + 1) + ly];
}
