// A Lax-Friedrichs step between walls. The planes are the depth and the two momenta.
float3 cell(__global const float *state, int x, int y, int nx, int ny)
{
    int at = clamp(y, 0, ny - 1) * nx + clamp(x, 0, nx - 1);
    return (float3)(state[at], state[nx * ny + at], state[2 * nx * ny + at]);
}

float3 flux(float3 q)
{
    return (float3)(q.y, q.y * q.y / q.x + 4.9f * q.x * q.x, q.y * q.z / q.x);
}

__kernel void shallow_water(__global const float *state, __global float *next, float step, int nx, int ny)
{
    int x = get_global_id(0), y = get_global_id(1);
    float3 west = cell(state, x - 1, y, nx, ny), east = cell(state, x + 1, y, nx, ny);
    float3 south = cell(state, x, y - 1, nx, ny), north = cell(state, x, y + 1, nx, ny);
    float3 change = flux(east) - flux(west) + (flux(north.xzy) - flux(south.xzy)).xzy;
    float3 q = 0.25f * (west + east + south + north) - step * change;
    next[y * nx + x] = q.x;
    next[(ny + y) * nx + x] = q.y;
    next[(2 * ny + y) * nx + x] = q.z;
}
