#define TILE 16

__kernel void gemm_tiled(__global const float *a, __global const float *b, __global float *c, int n)
{
    __local float a_tile[TILE][TILE];
    __local float b_tile[TILE][TILE];
    int tx = get_local_id(0), ty = get_local_id(1);
    int col = get_group_id(0) * TILE + tx, row = get_group_id(1) * TILE + ty;
    float sum = 0.0f;
    for (int t = 0; t < n; t += TILE) {
        a_tile[ty][tx] = row < n && t + tx < n ? a[row * n + t + tx] : 0.0f;
        b_tile[ty][tx] = col < n && t + ty < n ? b[(t + ty) * n + col] : 0.0f;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            sum += a_tile[ty][k] * b_tile[k][tx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < n && col < n)
        c[row * n + col] = sum;
}
