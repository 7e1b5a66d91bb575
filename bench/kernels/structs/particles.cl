typedef struct {
    float x, y, z;
    float vx, vy, vz;
    float mass;
} Particle;

__kernel void particles(__global Particle *all, float dt, float drag, int count)
{
    int i = get_global_id(0);
    if (i >= count)
        return;
    Particle p = all[i];
    float damping = 1.0f - drag * dt / p.mass;
    p.vx *= damping;
    p.vy = p.vy * damping - 9.81f * dt;
    p.vz *= damping;
    p.x += p.vx * dt;
    p.y += p.vy * dt;
    p.z += p.vz * dt;
    all[i] = p;
}
