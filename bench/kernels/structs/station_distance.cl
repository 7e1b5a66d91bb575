typedef struct {
    float latitude;
    float longitude;
} Station;

__kernel void station_distance(__global const Station *stations, __global float *distances, int count,
                               float latitude, float longitude)
{
    int id = get_global_id(0);
    if (id < count) {
        __global const Station *s = stations + id;
        float north = latitude - s->latitude, east = longitude - s->longitude;
        distances[id] = sqrt(north * north + east * east);
    }
}
