"""Results as rows of text and as sentences, before they are given a format."""
