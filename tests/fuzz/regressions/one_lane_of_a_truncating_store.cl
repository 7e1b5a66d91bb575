// FERROCL_EFFORT=thorough
#pragma OPENCL FP_CONTRACT OFF

kernel void generated(global uint * b3, local uint * tile19) {
    uint x;
    uint me;
    uint lid;
    local uchar tile17[24];
    int i18;
    ulong i20;
    x = get_global_id(0);
    me = (ulong)x;
    lid = get_local_id(0);
    i18 = lid;
    tile17[i18] = (uchar)1;
    i20 = lid;
    tile19[i20] = 0u;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid == 0) {
        tile17[lid] <<= tile17[1u];
    }
    b3[me] = (uint)tile17[1u];
}

/* launch
{"options":"-cl-std=CL1.2 -cl-fp32-correctly-rounded-divide-sqrt",
"launches":[{"dimensions":2,"global":[4,1,1],"local":[4,1,1],"offset":[0,0,0],"any_group":false}],
"buffers":[{"size":64,"fill":"Bits","seed":1951069657},{"size":128,"fill":"Bits","seed":2373490192},{"size":192,"fill":"Bits","seed":1455304856},{"size":196,"fill":"Bits","seed":547975124},{"size":64,"fill":"Small","seed":1654573548}],
"arguments":[{"Buffer":[3,0]},{"Local":96}],
"expected":[[3,0,"01000000010000000100000001000000c2a9e6c9a7f5777734c1ae1ef3f0d9e4"]]}
*/
