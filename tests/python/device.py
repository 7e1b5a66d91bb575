"""The device under test, with launches that take and give numpy arrays."""

import os

import numpy as np
import pyopencl as cl
from numpy.testing import assert_array_equal


class Device:
    def __init__(self):
        name = os.environ["FERROCL_TEST_PLATFORM"]
        (platform,) = [platform for platform in cl.get_platforms() if platform.name == name]
        self.context = cl.Context(platform.get_devices())
        self.queue = cl.CommandQueue(self.context)

    def kernel(self, source, options=()):
        """The one kernel of a source, built by the driver and not taken from pyopencl's cache."""
        (kernel,) = cl.Program(self.context, source).build(list(options), cache_dir=False).all_kernels()
        return kernel

    def run(self, kernel, size, group, *arguments):
        """Arrays become buffers and are read back in place. Plain integers are passed as `int`."""
        flags = cl.mem_flags.COPY_HOST_PTR
        passed = [
            cl.Buffer(self.context, flags, hostbuf=value)
            if isinstance(value, np.ndarray)
            else np.int32(value)
            if isinstance(value, int)
            else value
            for value in arguments
        ]
        kernel(self.queue, size, group, *passed)
        for value, buffer in zip(arguments, passed, strict=True):
            if isinstance(value, np.ndarray):
                cl.enqueue_copy(self.queue, value, buffer)

    def check_fresh_kernel(self, key):
        """Builds and checks a kernel whose code and results depend on the key."""
        source = (
            f"kernel void keyed(global uint *v) {{ v[get_global_id(0)] = v[get_global_id(0)] * 9 ^ {key}; }}"
        )
        values = np.arange(1 << 16, dtype=np.uint32)
        expected = values * 9 ^ key
        self.run(self.kernel(source), values.shape, (128,), values)
        assert_array_equal(values, expected)
