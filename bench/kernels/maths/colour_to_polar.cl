// Planar sRGB to lightness, chroma and hue.
float linear(float c)
{
    return c <= 0.04045f ? c / 12.92f : pow((c + 0.055f) / 1.055f, 2.4f);
}

float response(float t)
{
    return t > 0.008856f ? cbrt(t) : 7.787f * t + 16.0f / 116.0f;
}

__kernel void colour_to_polar(__global const float *rgb, __global float *out, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    float r = linear(rgb[i]), g = linear(rgb[n + i]), b = linear(rgb[2 * n + i]);
    float x = response(0.4339f * r + 0.3762f * g + 0.1899f * b);
    float y = response(0.2126f * r + 0.7152f * g + 0.0722f * b);
    float z = response(0.0178f * r + 0.1095f * g + 0.8727f * b);
    float red = 500.0f * (x - y), yellow = 200.0f * (y - z);
    out[i] = 116.0f * y - 16.0f;
    out[n + i] = hypot(red, yellow);
    out[2 * n + i] = degrees(atan2(yellow, red));
}
