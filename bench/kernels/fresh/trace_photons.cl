uint next_random(uint *state)
{
    *state = *state * 747796405u + 2891336453u;
    return (*state ^ *state >> 15) * 277803737u >> 22;
}

// Each photon walks through a slab until it leaves or is absorbed. Lengths are whole numbers.
__kernel void trace_photons(__global int *fates, int thickness, int absorption, int limit)
{
    uint state = get_global_id(0) * 2654435761u;
    int depth = 0, direction = 1, bounces = 0;
    while (bounces < limit) {
        depth += direction * (int)next_random(&state);
        if (depth < 0 || depth > thickness)
            break;
        uint draw = next_random(&state);
        if (draw < absorption) {
            bounces = -bounces;
            break;
        }
        if (draw > 800)
            direction = -direction;
        bounces++;
    }
    fates[get_global_id(0)] = bounces;
}
