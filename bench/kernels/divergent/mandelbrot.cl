__kernel void mandelbrot(__global int *counts, int width, int height, int limit)
{
    int px = get_global_id(0), py = get_global_id(1);
    if (px >= width || py >= height)
        return;
    float cx = -2.0f + 2.75f * px / width, cy = -1.2f + 2.4f * py / height;
    float x = 0.0f, y = 0.0f;
    int count = 0;
    while (count < limit && x * x + y * y <= 4.0f) {
        float next = x * x - y * y + cx;
        y = 2.0f * x * y + cy;
        x = next;
        count++;
    }
    counts[py * width + px] = count;
}
