typedef struct {
    float position[3];
    float velocity[3];
    float drag;
} Body;

// One step inside a box whose walls take some of the speed.
__kernel void bounce_bodies(__global Body *bodies, float dt, float rebound, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    Body body = bodies[i];
    for (int axis = 0; axis < 3; axis++) {
        body.velocity[axis] -= dt * body.drag * body.velocity[axis];
        body.position[axis] += dt * body.velocity[axis];
        if (fabs(body.position[axis]) > 1.0f) {
            body.position[axis] = sign(body.position[axis]);
            body.velocity[axis] *= -rebound;
        }
    }
    bodies[i] = body;
}
