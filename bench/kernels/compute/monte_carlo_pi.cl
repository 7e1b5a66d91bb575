float next_uniform(ulong *state)
{
    *state = *state * 6364136223846793005UL + 1442695040888963407UL;
    return (uint)(*state >> 52) * (1.0f / 4096.0f);
}

__kernel void monte_carlo_pi(__global uint *hits, ulong seed, int samples)
{
    ulong state = seed + get_global_id(0) * 0x9e3779b97f4a7c15UL;
    uint inside = 0;
    for (int s = 0; s < samples; s++) {
        float x = next_uniform(&state);
        float y = next_uniform(&state);
        if (x * x + y * y < 1.0f)
            inside++;
    }
    hits[get_global_id(0)] = inside;
}
