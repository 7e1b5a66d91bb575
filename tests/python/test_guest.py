"""The driver lives in someone else's process, beside their threads, forks and signals."""

import copy
import threading
from concurrent.futures import ThreadPoolExecutor

import pyopencl as cl
import pytest

# Only a hang takes so many seconds.
PATIENCE = 300


def test_forked_workers_compute_and_so_does_their_parent(start_host):
    assert start_host("forks_workers").wait(PATIENCE) == 0


def test_signals_rounding_mode_and_locale_stay_as_they_were(start_host):
    assert start_host("keeps_its_signals_and_modes").wait(PATIENCE) == 0


def test_exit_with_work_in_flight_keeps_the_exit_status(start_host):
    assert start_host("exits_with_work_in_flight").wait(PATIENCE) == 7


@pytest.mark.parametrize("first", ["driver", "host"])
@pytest.mark.parametrize("library", ["libLLVM-15.so.1", "libLLVM-22.so"])
def test_the_host_may_load_another_llvm(start_host, library, first):
    assert start_host("has_its_own_llvm", library, first, FERROCL_CACHE_SIZE="0").wait(PATIENCE) == 0


def test_processes_race_to_fill_one_cache(start_host, tmp_path):
    hosts = [start_host("builds_when_told", FERROCL_CACHE_DIR=str(tmp_path / "cache")) for _ in range(16)]
    assert [host.stdout.readline() for host in hosts] == ["ready\n"] * len(hosts)
    for host in hosts:
        print(*range(300, 306), sep="\n", file=host.stdin, flush=True)
    for host in hosts:
        host.communicate(timeout=PATIENCE)
        assert host.returncode == 0


def test_threads_build_and_launch_at_once(device):
    threads = 6
    gate = threading.Barrier(threads, timeout=PATIENCE)

    def work(thread):
        own = copy.copy(device)
        if thread % 2:
            own.queue = cl.CommandQueue(device.context)
        for key in 400, 410 + thread, 401, 420 + thread:
            gate.wait()
            own.check_fresh_kernel(key)
        return thread

    with ThreadPoolExecutor(threads) as pool:
        assert list(pool.map(work, range(threads))) == list(range(threads))
