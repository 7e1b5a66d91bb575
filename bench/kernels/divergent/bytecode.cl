// Each work-item interprets its own program, as in genetic programming.
enum { ADD, MULTIPLY, SHIFT, SWAP, SKIP_IF_ODD, MIX, NEGATE, STOP_IF_SMALL };

__kernel void bytecode(__global const uchar *programs, __global uint *results, int length, int count)
{
    int id = get_global_id(0);
    if (id >= count)
        return;
    uint a = id, b = 7;
    for (int pc = 0; pc < length; pc++) {
        uchar word = programs[pc * count + id];
        uint operand = word >> 3;
        switch (word & 7) {
        case ADD: a += b + operand; break;
        case MULTIPLY: a *= 2 * operand + 1; break;
        case SHIFT: b ^= a >> operand; break;
        case SWAP: { uint t = a; a = b; b = t; break; }
        case SKIP_IF_ODD: pc += a & 1; break;
        case MIX: b += a; // falls through
        case NEGATE: a = ~a; break;
        default:
            if ((a & 63) == 0)
                pc = length;
        }
    }
    results[id] = a ^ b;
}
