// The transposed product, summed straight into global memory.
__kernel void gemv_columns(__global float *a, __global float *x, __global float *y, int rows, int cols)
{
    int j = get_global_id(0);
    if (j < cols) {
        y[j] = 0.0f;
        for (int i = 0; i < rows; i++)
            y[j] += a[i * cols + j] * x[i];
    }
}
