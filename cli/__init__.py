"""The command line. Modules that are slow to load are imported only when a command runs."""
