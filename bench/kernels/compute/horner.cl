__kernel void horner(__global const float *x, __global const float *coefficients, __global float *y, int degree, int n)
{
    int i = get_global_id(0);
    if (i < n) {
        float v = x[i], sum = coefficients[degree];
        for (int k = degree - 1; k >= 0; k--)
            sum = sum * v + coefficients[k];
        y[i] = sum;
    }
}
