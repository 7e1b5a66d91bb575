// One step of D2Q9 flow on a torus: pull from the neighbours, then collide, or bounce off a wall.
__constant int EX[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
__constant int EY[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
__constant int BACK[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
__constant float WEIGHT[9] = {4.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36};

__kernel void lattice_boltzmann(__global const float *from, __global float *to, __global const uchar *walls,
                                float omega, int nx, int ny)
{
    int x = get_global_id(0), y = get_global_id(1);
    int cells = nx * ny, cell = y * nx + x;
    float f[9], density = 0.0f, ux = 0.0f, uy = 0.0f;
    for (int k = 0; k < 9; k++) {
        f[k] = from[k * cells + (y - EY[k] + ny) % ny * nx + (x - EX[k] + nx) % nx];
        density += f[k];
        ux += EX[k] * f[k];
        uy += EY[k] * f[k];
    }
    if (walls[cell]) {
        for (int k = 0; k < 9; k++)
            to[k * cells + cell] = f[BACK[k]];
        return;
    }
    ux /= density;
    uy /= density;
    for (int k = 0; k < 9; k++) {
        float along = 3.0f * (EX[k] * ux + EY[k] * uy);
        float rest = WEIGHT[k] * density * (1.0f + along + 0.5f * along * along - 1.5f * (ux * ux + uy * uy));
        to[k * cells + cell] = f[k] + omega * (rest - f[k]);
    }
}
