// Decimal fields of a text column, such as " -12.5", to hundredths.
__kernel void parse_numbers(__global const char *text, __global const int *starts, __global int *out, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    int at = starts[i], sign = 1, value = 0, places = -1;
    while (text[at] == ' ')
        at++;
    if (text[at] == '-') {
        sign = -1;
        at++;
    }
    for (; text[at] != ','; at++) {
        if (text[at] == '.') {
            places = 0;
            continue;
        }
        value = value * 10 + (text[at] - '0');
        if (places >= 0 && ++places == 2)
            break;
    }
    for (places = max(places, 0); places < 2; places++)
        value *= 10;
    out[i] = sign * value;
}
