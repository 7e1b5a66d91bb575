// Thomas's algorithm, one system for each work-item. The systems are interleaved.
#define MAX_ROWS 64

__kernel void solve_tridiagonal(__global const float *lower, __global const float *diagonal,
                                __global const float *upper, __global const float *right,
                                __global float *x, int rows, int systems)
{
    int s = get_global_id(0);
    if (s >= systems)
        return;
    float c[MAX_ROWS], d[MAX_ROWS];
    c[0] = upper[s] / diagonal[s];
    d[0] = right[s] / diagonal[s];
    for (int r = 1; r < rows; r++) {
        int at = r * systems + s;
        float pivot = 1.0f / (diagonal[at] - lower[at] * c[r - 1]);
        c[r] = upper[at] * pivot;
        d[r] = (right[at] - lower[at] * d[r - 1]) * pivot;
    }
    float next = 0.0f;
    for (int r = rows - 1; r >= 0; r--) {
        next = d[r] - c[r] * next;
        x[r * systems + s] = next;
    }
}
