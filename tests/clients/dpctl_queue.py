"""dpctl, through Intel's SYCL runtime: unified shared memory, copies and a kernel from source."""

import ctypes
import sys

import numpy as np

from . import Trial, require

SOURCE = "kernel void stretch(global int *v, int by) { v[get_global_id(0)] *= by; }"


def run(trial: Trial) -> None:
    text = trial.run_module(__name__, env={"LD_LIBRARY_PATH": f"{sys.prefix}/lib"})
    require(trial.platform in text, f"dpctl ran on {text}")


def main() -> None:
    import dpctl
    import dpctl.memory
    import dpctl.program

    queue = dpctl.SyclQueue("opencl:cpu")
    print(queue.sycl_device.sycl_platform.name)
    kernel = dpctl.program.create_program_from_source(queue, SOURCE).get_sycl_kernel("stretch")
    values = np.arange(10_000, dtype=np.int32)
    for kind in dpctl.memory.MemoryUSMDevice, dpctl.memory.MemoryUSMShared, dpctl.memory.MemoryUSMHost:
        memory = kind(values.nbytes, queue=queue)
        memory.copy_from_host(values.view(np.uint8))
        queue.submit(kernel, [memory, ctypes.c_int(7)], [values.size])
        np.testing.assert_array_equal(memory.copy_to_host().view(np.int32), 7 * values)


if __name__ == "__main__":
    main()
