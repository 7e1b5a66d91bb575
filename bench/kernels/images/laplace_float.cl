__constant sampler_t bordered = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

__kernel void laplace_float(__read_only image2d_t in, __write_only image2d_t out)
{
    int x = get_global_id(0), y = get_global_id(1);
    float around = read_imagef(in, bordered, (int2)(x - 1, y)).x + read_imagef(in, bordered, (int2)(x + 1, y)).x +
                   read_imagef(in, bordered, (int2)(x, y - 1)).x + read_imagef(in, bordered, (int2)(x, y + 1)).x;
    write_imagef(out, (int2)(x, y), (float4)(around - 4.0f * read_imagef(in, bordered, (int2)(x, y)).x));
}
