__kernel void collatz(__global uint *lengths, uint n)
{
    uint i = get_global_id(0);
    if (i >= n)
        return;
    ulong v = i + 1;
    uint steps = 0;
    while (v != 1) {
        if (v & 1)
            v = 3 * v + 1;
        else
            v /= 2;
        steps++;
    }
    lengths[i] = steps;
}
