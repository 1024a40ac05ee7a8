"""The commands that time nothing: `inspect`, `list`, `pairs` and `show`."""
