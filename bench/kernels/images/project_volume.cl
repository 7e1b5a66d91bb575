__constant sampler_t smooth = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

// Sums a volume along slanted rays.
__kernel void project_volume(__read_only image3d_t volume, __global float *picture, float scale, int steps)
{
    int x = get_global_id(0), y = get_global_id(1);
    float4 place = (float4)(x * scale, y * scale, 0.0f, 0.0f);
    float sum = 0.0f;
    for (int s = 0; s < steps; s++) {
        sum += read_imagef(volume, smooth, place).x;
        place += (float4)(0.25f, 0.125f, 1.5f, 0.0f);
    }
    picture[y * get_global_size(0) + x] = sum;
}
