__kernel void gemv_rows(__global const float *a, __global const float *x, __global float *y, uint cols, uint rows)
{
    uint row = get_global_id(0);
    if (row < rows) {
        __global const float *line = a + row * cols;
        float sum = 0;
        for (uint j = 0; j < cols; ++j)
            sum += line[j] * x[j];
        y[row] = sum;
    }
}
