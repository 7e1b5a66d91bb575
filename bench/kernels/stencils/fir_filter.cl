__kernel void fir_filter(__global const float *signal, __global const float *taps, __global float *out,
                         int tap_count, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    float sum = 0;
    for (int k = 0; k < tap_count; k++)
        if (i - k >= 0)
            sum += taps[k] * signal[i - k];
    out[i] = sum;
}
