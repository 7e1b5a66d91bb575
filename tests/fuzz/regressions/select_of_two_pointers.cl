// FERROCL_EFFORT=thorough FERROCL_WIDTH=8 FERROCL_ISA=avx2 FERROCL_THREADS=1
#pragma OPENCL FP_CONTRACT OFF

kernel void generated(uint depth, global uint * b0, global int * b6, global int * b6_again) {
    uint x;
    uint z;
    uint me;
    uint hash;
    uchar v25;
    x = get_global_id(0);
    z = get_global_id(2);
    me = x * depth + z;
    v25 = (uchar)(z == 1 ? b6_again[me] : b6[me]);
    hash = (uint)v25;
    b0[0u] = hash;
}

/* launch
{"options":"-cl-std=CL1.2 -cl-fp32-correctly-rounded-divide-sqrt",
"launches":[{"dimensions":3,"global":[1,1,1],"local":[1,1,1],"offset":[0,0,0],"any_group":false}],
"buffers":[{"size":256,"fill":"Bits","seed":3272789685},{"size":64,"fill":"Bits","seed":952352492},{"size":512,"fill":"Small","seed":30968775},{"size":64,"fill":"Bits","seed":4013258102},{"size":256,"fill":"Bits","seed":1066685109},{"size":536,"fill":"Bits","seed":4140192606},{"size":256,"fill":"Bits","seed":2115583565},{"size":256,"fill":"Small","seed":3769414054},{"size":4,"fill":"Bits","seed":845742995}],
"arguments":[{"Value":[2,0,0,0]},{"Buffer":[0,0]},{"Buffer":[6,0]},{"Buffer":[6,0]}],
"expected":[[0,0,"f30000000783f86aeacabbb4b52f5e763029145f3a35c37c0617c363c3cff7b7"]]}
*/
