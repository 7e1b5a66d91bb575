"""Host programs that need a process to themselves. `hosts.py NAME ARGUMENT...` runs one."""

import ctypes
import locale
import multiprocessing
import os
import signal
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl
from device import Device


def compute(key):
    Device().check_fresh_kernel(key)
    return key


def forks_workers():
    parent = Device()
    parent.check_fresh_kernel(100)
    with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
        assert pool.map_async(compute, [101, 102, 100], chunksize=1).get(120) == [101, 102, 100]
    parent.check_fresh_kernel(103)


def keeps_its_signals_and_modes():
    libc = ctypes.CDLL("libm.so.6")
    upward = 0x800

    def state():
        status = Path("/proc/thread-self/status").read_text().splitlines()
        masks = [
            int(line.split()[1], 16) for line in status if line.startswith(("SigBlk", "SigIgn", "SigCgt"))
        ]
        # The C library takes two signals for itself when the first thread starts.
        signals = [
            {number for number in signal.valid_signals() if mask >> (number - 1) & 1} for mask in masks
        ]
        return signals, libc.fegetround(), locale.setlocale(locale.LC_ALL)

    heard = []
    signal.signal(signal.SIGUSR2, lambda number, _: heard.append(number))
    libc.fesetround(upward)
    before = state()
    device = Device()
    device.check_fresh_kernel(200)
    values = np.float32([1, 1e-10])
    device.run(device.kernel("kernel void add(global float *v) { v[0] += v[1]; }"), (1,), None, values)
    assert values[0] == 1, "the kernel used the host's rounding mode"
    assert state() == before
    os.kill(os.getpid(), signal.SIGUSR2)
    assert heard == [signal.SIGUSR2]


def has_its_own_llvm(library, first):
    """Loads an LLVM for all to see, before or after the driver."""
    if first == "driver":
        compute(500)
    llvm = ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
    llvm.LLVMGetFirstTarget.restype = ctypes.c_void_p
    compute(501)
    assert llvm.LLVMGetFirstTarget() is None, "the driver set up the host's LLVM"
    llvm.LLVMInitializeX86TargetInfo()
    compute(502)
    assert llvm.LLVMGetFirstTarget() is not None


def builds_when_told():
    device = Device()
    print("ready", flush=True)
    for line in sys.stdin:
        device.check_fresh_kernel(int(line))


def exits_with_work_in_flight():
    device = Device()
    kernel = device.kernel("""kernel void churn(global uint *v) {
        for (int i = 0; i < 2000; i++) v[get_global_id(0)] = v[get_global_id(0)] * 5 + i;
    }""")
    buffer = cl.Buffer(device.context, 0, 1 << 18)
    for _ in range(20):
        kernel(device.queue, (1 << 16,), None, buffer)
    device.queue.flush()
    # Python's own exit would wait for the queue.
    ctypes.CDLL(None).exit(7)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
