"""The jobs that time nothing."""
