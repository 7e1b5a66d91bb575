// A grid-stride loop: a fixed number of work-items covers any length.
__kernel void leaky_relu(__global const float *in, __global float *out, float slope, int n)
{
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
        float v = in[i];
        out[i] = v > 0.0f ? v : v * slope;
    }
}
