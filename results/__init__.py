"""Stored results, and the tables and pictures that are made from them."""

from .loading import Results, load

__all__ = ["Results", "load"]
