"""Broadphases, made from specs such as "quadtree:max_objects=3,max_depth=5"."""

from .factory import create

__all__ = ["create"]
