"""Integrates 4 / (1 + x^2) over [0, 1], with one Ferrocl in each MPI rank.

Each driver starts as many threads as its rank has CPUs, so give the ranks their own. With Open MPI:

    mpirun -n 2 --map-by slot:PE=8 python examples/mpi_pi.py
"""

import math

import numpy as np
import pyopencl as cl
from mpi4py import MPI

ITEMS = 1 << 14
STEPS = 1 << 12

SOURCE = """
kernel void integrate(global double *sums, double start, double step, int steps) {
    size_t i = get_global_id(0);
    double sum = 0;
    for (int k = 0; k < steps; k++) {
        double x = start + (i * steps + k + 0.5) * step;
        sum += 4 / (1 + x * x);
    }
    sums[i] = sum * step;
}
"""


def integrate(device: cl.Device, start: float, width: float) -> float:
    context = cl.Context([device])
    queue = cl.CommandQueue(context)
    kernel = cl.Kernel(cl.Program(context, SOURCE).build(), "integrate")
    sums = np.empty(ITEMS)
    buffer = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, sums.nbytes)
    step = width / (ITEMS * STEPS)
    kernel(queue, (ITEMS,), None, buffer, np.float64(start), np.float64(step), np.int32(STEPS))
    cl.enqueue_copy(queue, sums, buffer)
    return float(sums.sum())


def main() -> None:
    world = MPI.COMM_WORLD
    platform = next(platform for platform in cl.get_platforms() if platform.name == "Ferrocl")
    device = platform.get_devices()[0]
    total = world.allreduce(integrate(device, world.rank / world.size, 1 / world.size))
    threads = world.gather(device.max_compute_units)
    if world.rank == 0:
        print(f"pi = {total:.12f}, threads in each rank: {threads}")
    if not math.isclose(total, math.pi, rel_tol=1e-12):
        raise SystemExit("the sum is not pi")


if __name__ == "__main__":
    main()
