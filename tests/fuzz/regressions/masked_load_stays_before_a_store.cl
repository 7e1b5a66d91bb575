// FERROCL_EFFORT=thorough
#pragma OPENCL FP_CONTRACT OFF

kernel void generated(global int * b3, global uint * b5, global uint * b5_again) {
    uint x;
    uint me;
    long i30;
    x = get_global_id(0);
    me = x;
    i30 = (int)x;
    for (; (int)i30; i30--) {
        b3[me] = (int)b5_again[me + 1];
        b5[me + 33] = 0u;
    }
}

/* launch
{"options":"-cl-std=CL2.0 -cl-fp32-correctly-rounded-divide-sqrt",
"launches":[{"dimensions":1,"global":[8,1,1],"local":[8,1,1],"offset":[0,0,0],"any_group":false}],
"buffers":[{"size":184,"fill":"Bits","seed":2219813456},{"size":772,"fill":"Reals","seed":3771056065},{"size":1544,"fill":"Reals","seed":1865976986},{"size":184,"fill":"Bits","seed":3240231335},{"size":188,"fill":"Reals","seed":4214144717},{"size":316,"fill":"Small","seed":3802297257}],
"arguments":[{"Buffer":[3,0]},{"Buffer":[5,0]},{"Buffer":[5,128]}],
"expected":[[3,0,"ce8a0e7c0c000000000000000000000000000000000000000000000000000000"],
[5,128,"0a00000009000000000000000000000000000000000000000000000000000000"]]}
*/
