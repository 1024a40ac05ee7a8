"""Adapters that hold users' code, programs and libraries to the Strategy contract."""
