// Rotates about the centre, with bilinear interpolation.
__kernel void rotate_picture(__global const float *in, __global float *out, int width, int height, float sine,
                             float cosine)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    float cx = x - 0.5f * width, cy = y - 0.5f * height;
    float sx = cx * cosine + cy * sine + 0.5f * width;
    float sy = cy * cosine - cx * sine + 0.5f * height;
    float value = 0.0f;
    if (sx >= 0 && sy >= 0 && sx < width - 1 && sy < height - 1) {
        int ix = (int)sx, iy = (int)sy;
        __global const float *p = in + iy * width + ix;
        value = mix(mix(p[0], p[1], sx - ix), mix(p[width], p[width + 1], sx - ix), sy - iy);
    }
    out[y * width + x] = value;
}
