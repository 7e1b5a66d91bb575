// Heat flow on a chip. An edge cell takes itself as its missing neighbour.
__kernel void chip_temperature(__global const float *temperature, __global const float *power, __global float *out,
                               int cols, int rows, float step, float ambient)
{
    int c = get_global_id(0), r = get_global_id(1);
    int i = r * cols + c;
    int west = c == 0 ? i : i - 1;
    int east = c == cols - 1 ? i : i + 1;
    int north = r == 0 ? i : i - cols;
    int south = r == rows - 1 ? i : i + cols;
    float t = temperature[i];
    float flow = 0.1f * (temperature[west] + temperature[east] - 2.0f * t) +
                 0.12f * (temperature[north] + temperature[south] - 2.0f * t) + 0.01f * (ambient - t);
    out[i] = t + step * (power[i] + flow);
}
