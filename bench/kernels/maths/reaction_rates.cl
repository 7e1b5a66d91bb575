#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// Arrhenius rates of several reactions in each cell.
__kernel void reaction_rates(__global const double *temperature, __constant double *exponent,
                             __constant double *energy, __global double *rates, int reactions, int cells)
{
    int cell = get_global_id(0);
    if (cell >= cells)
        return;
    double t = temperature[cell];
    double log_t = log(t);
    for (int r = 0; r < reactions; r++)
        rates[r * cells + cell] = exp(exponent[r] * log_t - energy[r] / t);
}
