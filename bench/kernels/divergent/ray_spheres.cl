// The distance along a ray to a sphere, or a negative number for a miss.
float intersect(float3 origin, float3 direction, float4 sphere)
{
    float3 to_centre = sphere.xyz - origin;
    float along = dot(to_centre, direction);
    float inside = sphere.w * sphere.w - dot(to_centre, to_centre) + along * along;
    if (inside < 0.0f)
        return -1.0f;
    return along - sqrt(inside);
}

__kernel void ray_spheres(__global const float4 *spheres, __global float *image, int count, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    float3 eye = (float3)(0.0f, 0.0f, -3.0f), light = (float3)(0.6f, 0.0f, -0.8f);
    float3 direction = normalize((float3)((float)x / width - 0.5f, (float)y / height - 0.5f, 1.0f));
    float nearest = 1e9f;
    int hit = -1;
    for (int s = 0; s < count; s++) {
        float t = intersect(eye, direction, spheres[s]);
        if (t > 0.0f && t < nearest) {
            nearest = t;
            hit = s;
        }
    }
    float shade = 0.1f;
    if (hit >= 0) {
        float3 point = eye + direction * nearest;
        shade += fmax(dot(normalize(point - spheres[hit].xyz), light), 0.0f);
        for (int s = 0; s < count; s++) {
            if (s != hit && intersect(point, light, spheres[s]) > 0.0f) {
                shade = 0.15f;
                break;
            }
        }
    }
    image[y * width + x] = shade;
}
