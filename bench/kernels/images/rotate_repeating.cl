__constant sampler_t tiled = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;

__kernel void rotate_repeating(__read_only image2d_t in, __write_only image2d_t out, float sine, float cosine)
{
    int x = get_global_id(0), y = get_global_id(1);
    float u = (float)x / get_image_width(out), v = (float)y / get_image_height(out);
    write_imagef(out, (int2)(x, y), read_imagef(in, tiled, (float2)(u * cosine + v * sine, v * cosine - u * sine)));
}
