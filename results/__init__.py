"""Stored results, and the tables and pictures that are made from them."""

from .export.loading import Results, load

__all__ = ["Results", "load"]
