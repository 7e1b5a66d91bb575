// A convolution layer with no padding, in channel-major order.
__kernel void convolution_layer(__global const float *in, __global const float *weights, __global float *out,
                                int channels, int size, int window)
{
    int x = get_global_id(0), y = get_global_id(1), filter = get_global_id(2);
    int out_size = size - window + 1;
    float sum = 0.0f;
    for (int c = 0; c < channels; c++)
        for (int ky = 0; ky < window; ky++)
            for (int kx = 0; kx < window; kx++)
                sum += in[(c * size + y + ky) * size + x + kx] *
                       weights[((filter * channels + c) * window + ky) * window + kx];
    out[(filter * out_size + y) * out_size + x] = fmax(sum, 0.0f);
}
