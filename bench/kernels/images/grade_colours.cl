__constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

__kernel void grade_colours(__read_only image2d_t in, __write_only image2d_t out, float saturation, int width,
                            int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    float4 pixel = read_imagef(in, nearest, (int2)(x, y));
    float luma = dot(pixel.xyz, (float3)(0.2126f, 0.7152f, 0.0722f));
    pixel.xyz = luma + saturation * (pixel.xyz - luma);
    write_imagef(out, (int2)(x, y), pixel);
}
