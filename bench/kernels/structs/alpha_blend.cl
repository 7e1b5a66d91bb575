__kernel void alpha_blend(__global const uchar4 *top, __global const uchar4 *bottom, __global uchar4 *out, int width)
{
    int i = get_global_id(1) * width + get_global_id(0);
    uint4 a = convert_uint4(top[i]);
    uint4 b = convert_uint4(bottom[i]);
    uint4 mixed = (a * a.w + b * (255 - a.w) + 127) / 255;
    mixed.w = max(a.w, b.w);
    out[i] = convert_uchar4(mixed);
}
