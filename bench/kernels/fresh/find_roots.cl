// Bisection on x^5 + x = target.
__kernel void find_roots(__global const float *targets, __global float *roots, int steps, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    float low = 0.0f, high = 2.0f;
    for (int step = 0; step < steps; step++) {
        float x = 0.5f * (low + high);
        if (x * x * x * x * x + x < targets[i])
            low = x;
        else
            high = x;
    }
    roots[i] = low;
}
