__kernel void haversine(__global const float *latitudes, __global const float *longitudes, __global float *km,
                        float latitude, float longitude)
{
    int i = get_global_id(0);
    float north = sin(radians(latitudes[i] - latitude) / 2);
    float east = sin(radians(longitudes[i] - longitude) / 2);
    float a = north * north + cos(radians(latitude)) * cos(radians(latitudes[i])) * east * east;
    km[i] = 2 * 6371.0f * atan2(sqrt(a), sqrt(1 - a));
}
