__kernel void permute(__global const float *in, __global const uint *from, __global const uint *to, __global float *out)
{
    size_t i = get_global_id(0);
    out[to[i]] = in[from[i]];
}
