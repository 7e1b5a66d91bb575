// One group for each row: a strided sum, a tree, then the whole row is scaled.
__kernel void row_norms(__global const float *in, __global float *out, __local float *partial, int cols)
{
    int lid = get_local_id(0), size = get_local_size(0);
    int base = get_group_id(0) * cols;
    float sum = 0.0f;
    for (int c = lid; c < cols; c += size)
        sum += in[base + c] * in[base + c];
    partial[lid] = sum;
    for (int s = size / 2; s > 0; s /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < s)
            partial[lid] += partial[lid + s];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float scale = rsqrt(partial[0] / cols + 1e-6f);
    for (int c = lid; c < cols; c += size)
        out[base + c] = in[base + c] * scale;
}
