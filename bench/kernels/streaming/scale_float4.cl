__kernel void scale_float4(__global const float4 *in, __global float4 *out, float gain, float bias)
{
    const int i = get_global_id(0);
    out[i] = in[i] * gain + bias;
}
