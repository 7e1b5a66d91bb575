// The electrostatic potential on one slice of a grid. An atom is x, y, z and charge.
__kernel void coulomb_grid(__constant float4 *atoms, __global float *potential, int atom_count, float spacing,
                           int width)
{
    int gx = get_global_id(0), gy = get_global_id(1);
    float x = spacing * gx, y = spacing * gy;
    float energy = 0.0f;
    for (int a = 0; a < atom_count; a++) {
        float dx = x - atoms[a].x, dy = y - atoms[a].y, dz = atoms[a].z;
        energy += atoms[a].w / sqrt(dx * dx + dy * dy + dz * dz);
    }
    potential[gy * width + gx] = energy;
}
