__kernel void convolve_clamped(__global const float *in, __constant float *weights, __global float *out,
                               int width, int height, int radius)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    float sum = 0.0f;
    for (int dy = -radius; dy <= radius; dy++) {
        for (int dx = -radius; dx <= radius; dx++) {
            int sx = clamp(x + dx, 0, width - 1);
            int sy = clamp(y + dy, 0, height - 1);
            sum += in[sy * width + sx] * weights[(dy + radius) * (2 * radius + 1) + dx + radius];
        }
    }
    out[y * width + x] = sum;
}
