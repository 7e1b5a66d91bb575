"""Ferrocl, an OpenCL driver for CPUs. pyopencl finds it without this module being imported."""
