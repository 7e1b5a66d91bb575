// The distance to a floor and a lattice of balls.
float scene(float3 p)
{
    float3 cell = p - 2.0f * floor(p * 0.5f) - 1.0f;
    return fmin(length(cell) - 0.45f, p.y + 1.5f);
}

__kernel void ray_march(__global float *depth, int width, int height, int max_steps)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    float3 direction = normalize((float3)(x - 0.5f * width, y - 0.5f * height, (float)height));
    float travelled = 0.0f;
    for (int step = 0; step < max_steps; step++) {
        float d = scene(direction * travelled);
        if (d < 0.001f)
            break;
        travelled += d;
        if (travelled > 30.0f) {
            travelled = 30.0f;
            break;
        }
    }
    depth[y * width + x] = travelled;
}
