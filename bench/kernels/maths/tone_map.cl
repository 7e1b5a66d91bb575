__kernel void tone_map(__global const float4 *radiance, __global float4 *display, float exposure, float gamma,
                       int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    float4 pixel = radiance[y * width + x];
    float3 mapped = 1.0f - exp(-pixel.xyz * exposure);
    display[y * width + x] = (float4)(pow(mapped, (float3)(1.0f / gamma)), pixel.w);
}
