#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// Newton's method on Kepler's equation, until each orbit converges.
__kernel void kepler(__global const double *mean_anomaly, __global const double *eccentricity,
                     __global double *anomaly, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    double m = mean_anomaly[i], e = eccentricity[i];
    double guess = e < 0.8 ? m : M_PI, change;
    int tries = 0;
    do {
        change = (guess - e * sin(guess) - m) / (1.0 - e * cos(guess));
        guess -= change;
    } while (fabs(change) > 1e-12 && ++tries < 50);
    anomaly[i] = guess;
}
