#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// Applies a sweep of plane rotations to each row of a column-major matrix.
__kernel void rotate_columns(__global double *matrix, __global const double2 *rotations, int rows, int columns)
{
    int row = get_global_id(0);
    if (row >= rows)
        return;
    for (int j = 0; j + 1 < columns; j++) {
        double c = rotations[j].x, s = rotations[j].y;
        double left = matrix[j * rows + row], right = matrix[(j + 1) * rows + row];
        matrix[j * rows + row] = c * left + s * right;
        matrix[(j + 1) * rows + row] = c * right - s * left;
    }
}
