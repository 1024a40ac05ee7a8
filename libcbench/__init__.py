"""The source of the C++ library, which is installed so that a project can be given a copy."""
