"""Experiments that find what a fault depends on."""
