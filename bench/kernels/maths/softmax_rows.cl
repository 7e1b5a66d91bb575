__kernel void softmax_rows(__global const float *in, __global float *out, int rows, int cols)
{
    int row = get_global_id(0);
    if (row >= rows)
        return;
    in += row * cols;
    out += row * cols;
    float largest = -INFINITY;
    for (int c = 0; c < cols; c++)
        largest = fmax(largest, in[c]);
    float total = 0.0f;
    for (int c = 0; c < cols; c++)
        total += exp(in[c] - largest);
    for (int c = 0; c < cols; c++)
        out[c] = exp(in[c] - largest) / total;
}
