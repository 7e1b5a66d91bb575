"""These tests run under `on-driver`, which shows the loader the driver under test and no other."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from device import Device


@pytest.fixture(scope="session")
def device():
    return Device()


@pytest.fixture
def queue(device):
    return device.queue


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def start_host():
    """Starts a function of hosts.py as a process of its own."""
    started = []

    def start(name, *arguments, **variables):
        command = [sys.executable, Path(__file__).with_name("hosts.py"), name, *map(str, arguments)]
        pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
        started.append(subprocess.Popen(command, env=os.environ | variables, text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()
