"""The command line. What is heavy is imported only when a command runs."""
