"""The commands. Each parses, calls and prints, and imports what is heavy only when it runs."""
