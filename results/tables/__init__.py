"""Results as tables of text, before they are given a format."""
