// The assignment step of k-means. Points are stored one feature after another.
__kernel void nearest_centre(__global const float *features, __global const float *centres, __global int *nearest,
                             int points, int centre_count, int feature_count)
{
    int p = get_global_id(0);
    if (p >= points)
        return;
    float best = FLT_MAX;
    int best_index = 0;
    for (int c = 0; c < centre_count; c++) {
        float distance = 0;
        for (int f = 0; f < feature_count; f++) {
            float d = features[f * points + p] - centres[c * feature_count + f];
            distance += d * d;
        }
        if (distance < best) {
            best = distance;
            best_index = c;
        }
    }
    nearest[p] = best_index;
}
