"""Answering at once, without Numba, while kernels are compiled or loaded in the background."""
