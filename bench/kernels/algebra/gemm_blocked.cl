// Each work-item keeps a 4x4 block of the product in private memory.
#define BLOCK 4

__kernel void gemm_blocked(__global const float *a, __global const float *b, __global float *c, int n)
{
    int col = get_global_id(0) * BLOCK, row = get_global_id(1) * BLOCK;
    float sum[BLOCK][BLOCK] = {{0}};
    for (int k = 0; k < n; k++) {
        float from_b[BLOCK];
        for (int j = 0; j < BLOCK; j++)
            from_b[j] = b[k * n + col + j];
        for (int i = 0; i < BLOCK; i++) {
            float from_a = a[(row + i) * n + k];
            for (int j = 0; j < BLOCK; j++)
                sum[i][j] = mad(from_a, from_b[j], sum[i][j]);
        }
    }
    for (int i = 0; i < BLOCK; i++)
        for (int j = 0; j < BLOCK; j++)
            c[(row + i) * n + col + j] = sum[i][j];
}
