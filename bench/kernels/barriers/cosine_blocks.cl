// The cosine transform of each 8x8 block: rows, then columns, through local memory.
__kernel void cosine_blocks(__global const float *in, __constant float *basis, __global float *out, int width)
{
    __local float block[8][8], rows[8][8];
    int x = get_local_id(0), y = get_local_id(1);
    int at = get_global_id(1) * width + get_global_id(0);
    block[y][x] = in[at];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0.0f;
    for (int k = 0; k < 8; k++)
        sum += block[y][k] * basis[x * 8 + k];
    rows[y][x] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = 0.0f;
    for (int k = 0; k < 8; k++)
        sum += rows[k][x] * basis[y * 8 + k];
    out[at] = sum;
}
