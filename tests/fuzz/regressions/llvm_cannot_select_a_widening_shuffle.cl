// FERROCL_EFFORT=thorough
#pragma OPENCL FP_CONTRACT OFF

kernel void generated(global long3 * b3, global int * b4) {
    uint x;
    uint me;
    int i20;
    x = get_global_id(0);
    me = (ulong)x;
    i20 = 1;
    for (; i20 <= x; i20 <<= 1) {
    }
    b3[me * 3 + 1u].x = (long)me & 1L;
    b4[me * 4] = ~((int)b3[me * 3 + 1].x);
}

/* launch
{"options":"-cl-std=CL2.0 -cl-fp32-correctly-rounded-divide-sqrt",
"launches":[{"dimensions":2,"global":[16,1,1],"local":[16,1,1],"offset":[0,0,0],"any_group":false}],
"buffers":[{"size":584,"fill":"Bits","seed":2052564112},{"size":4744,"fill":"Bits","seed":545274242},{"size":584,"fill":"Small","seed":3955232265},{"size":14016,"fill":"Bits","seed":301004197},{"size":2340,"fill":"Bits","seed":2872494598}],
"arguments":[{"Buffer":[3,0]},{"Buffer":[4,0]}],
"expected":[[3,32,"0000000000000000dea4ac9628cea5baef3862e175a54a73????????????????"],
[3,128,"0100000000000000e4c81c289329be82330644fd97226b32????????????????"],
[3,224,"00000000000000007c175c09d909cee88229d7f3ce750bca????????????????"],
[3,320,"01000000000000009921c049ca3586bfc22679065b79c381????????????????"],
[3,416,"000000000000000070dacda94ed6b4594356ba857c31b22c????????????????"],
[3,512,"0100000000000000c6b6f75d55f416d053a0703e94b6b7c2????????????????"],
[3,608,"0000000000000000cf6914acf66fe32a4f0aa2f282dbd268????????????????"],
[3,704,"01000000000000001950f5492635cb7aa7f23146fd7485ca????????????????"],
[3,800,"0000000000000000dca0537261225f9412dd5a650e04fa8f????????????????"],
[3,896,"0100000000000000d88e2d8db6a44f7035a2bbaccb1efd81????????????????"],
[3,992,"00000000000000008534ee1b46f5e396a0683de6cb058d6d????????????????"],
[3,1088,"0100000000000000305d3583ec11fa60236cca2addf35d0b????????????????"],
[3,1184,"0000000000000000d2323cdcd320e55173247a882f1f80e6????????????????"],
[3,1280,"01000000000000005a00f78a0c354a1cf3bbb3aa8b2d8b23????????????????"],
[3,1376,"00000000000000005ae4194e605d33a91c84a5fee3a9e664????????????????"],
[3,1472,"0100000000000000209cded039f73ff3ea71a351d998aaa3????????????????"],
[4,0,"ffffffff30f82b5d83a5bf0eaaed9600feffffff387b32db5bac81ae763c6bc9"],
[4,32,"ffffffff3f05cdbeb03b3fade1714d1bfefffffff713ea1e4649665a5b38ffba"],
[4,64,"ffffffffa9c4961fdb4d7eed8f92333efeffffff80fecbbc9eda96ebbc872532"],
[4,96,"fffffffffc3c0d58234a573a7629b3e1feffffffb52d479dbaae30f4629cd6ea"],
[4,128,"ffffffffb8ff0f922aa3926085e34136feffffffdec0712eb3cc64cae4eef9b0"],
[4,160,"ffffffff750af21b2745da0b2f294ce7feffffff4bcc6eda93a4ed24c7341607"],
[4,192,"ffffffff19d45726670aeceeb9b814cafeffffff7e8f0e329225119cd4fb2b34"],
[4,224,"ffffffffeb390ed26ee930144e620f6ffeffffff340cebeadcfc173ea856ed51"]]}
*/
