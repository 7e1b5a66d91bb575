__kernel void bounding_box(__global const int2 *points, volatile __global int *box, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    int2 p = points[i];
    atomic_min(&box[0], p.x);
    atomic_min(&box[1], p.y);
    atomic_max(&box[2], p.x);
    atomic_max(&box[3], p.y);
}
