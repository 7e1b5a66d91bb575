__kernel void euclid(__global const int *first, __global const int *second, __global int *divisors)
{
    int i = get_global_id(0);
    int a = first[i], b = second[i];
    while (b != 0) {
        int rest = a % b;
        a = b;
        b = rest;
    }
    divisors[i] = a;
}
