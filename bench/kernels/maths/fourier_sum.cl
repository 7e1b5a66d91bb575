// A Fourier transform of samples that lie on no grid, as in MRI reconstruction.
__kernel void fourier_sum(__global const float *x, __global const float *y, __global const float4 *samples,
                          __global float *real, __global float *imaginary, int sample_count)
{
    int i = get_global_id(0);
    float re = 0.0f, im = 0.0f;
    for (int s = 0; s < sample_count; s++) {
        float phase = 6.2831853f * (samples[s].x * x[i] + samples[s].y * y[i]);
        re += samples[s].w * cos(phase);
        im += samples[s].w * sin(phase);
    }
    real[i] = re;
    imaginary[i] = im;
}
