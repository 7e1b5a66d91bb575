// Two tracks of 16-bit samples, each with a gain.
__kernel void mix_audio(__global const short *first, __global const short *second, __global short *out,
                        float first_gain, float second_gain, int n)
{
    int i = get_global_id(0);
    if (i < n)
        out[i] = convert_short_sat_rte(first_gain * first[i] + second_gain * second[i]);
}
