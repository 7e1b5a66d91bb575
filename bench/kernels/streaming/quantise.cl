// Floats to 8-bit integers, with one scale for each channel and a shared zero point.
__kernel void quantise(__global const float *in, __global const float *scales, __global uchar *out,
                       int zero_point, int plane, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    int level = convert_int_rte(in[i] * scales[i / plane]) + zero_point;
    out[i] = (uchar)clamp(level, 0, 255);
}
