"""Results in sentences, and the way that their numbers are written."""

Section = tuple[str, list[str]]  # a heading, and the lines under it
