// One step of gradient descent with momentum and weight decay.
__kernel void momentum_step(__global float *weights, __global float *velocity, __global const float *gradient,
                            float rate, float momentum, float decay, uint n)
{
    uint i = get_global_id(0);
    if (i < n) {
        float v = momentum * velocity[i] + gradient[i] + decay * weights[i];
        velocity[i] = v;
        weights[i] -= rate * v;
    }
}
