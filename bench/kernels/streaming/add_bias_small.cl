// A layer small enough to stay in cache, as in inference on one sample.
__kernel void add_bias_small(__global const float *in, __global const float *bias, __global float *out,
                             int plane, int n)
{
    int i = get_global_id(0);
    if (i < n)
        out[i] = fmax(in[i] + bias[i / plane], 0.0f);
}
