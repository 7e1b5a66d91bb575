// base^exponent modulo an odd number below 2^31, in Montgomery's form.
uint product(uint a, uint b, uint modulus, uint inverse)
{
    uint high = mul_hi(a, b), cancelled = mul_hi(a * b * inverse, modulus);
    return high < cancelled ? high - cancelled + modulus : high - cancelled;
}

__kernel void modular_power(__global const uint *bases, __global const uint *exponents, __global uint *out,
                            uint modulus, uint r_squared)
{
    size_t i = get_global_id(0);
    uint inverse = modulus;
    for (int k = 0; k < 4; k++)
        inverse *= 2 - modulus * inverse;
    uint base = product(bases[i], r_squared, modulus, inverse);
    uint result = product(1, r_squared, modulus, inverse);
    uint exponent = exponents[i];
    for (int bit = 31; bit >= 0; bit--) {
        result = product(result, result, modulus, inverse);
        if (exponent >> bit & 1)
            result = product(result, base, modulus, inverse);
    }
    out[i] = product(result, 1, modulus, inverse);
}
