#pragma OPENCL EXTENSION cl_khr_fp64 : enable

double2 van_der_pol(double2 s, double mu)
{
    return (double2)(s.y, mu * (1.0 - s.x * s.x) * s.y - s.x);
}

// Fourth-order Runge-Kutta on an ensemble of oscillators.
__kernel void oscillators(__global const double2 *start, __global double2 *end, double mu, double h, int steps, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    double2 s = start[i];
    for (int step = 0; step < steps; step++) {
        double2 k1 = van_der_pol(s, mu);
        double2 k2 = van_der_pol(s + 0.5 * h * k1, mu);
        double2 k3 = van_der_pol(s + 0.5 * h * k2, mu);
        double2 k4 = van_der_pol(s + h * k3, mu);
        s += h / 6.0 * (k1 + 2.0 * k2 + 2.0 * k3 + k4);
    }
    end[i] = s;
}
