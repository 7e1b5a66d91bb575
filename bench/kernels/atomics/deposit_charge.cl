void add_float(volatile __global float *place, float amount)
{
    union { uint bits; float value; } seen, wanted;
    do {
        seen.value = *place;
        wanted.value = seen.value + amount;
    } while (atomic_cmpxchg((volatile __global uint *)place, seen.bits, wanted.bits) != seen.bits);
}

// Each particle shares its charge between the two nearest cells.
__kernel void deposit_charge(__global const float *positions, __global float *grid, int n)
{
    int i = get_global_id(0);
    if (i < n) {
        int cell = (int)positions[i];
        float share = positions[i] - cell;
        add_float(grid + cell, 1.0f - share);
        add_float(grid + cell + 1, share);
    }
}
