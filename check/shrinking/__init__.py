"""Making a failing case as small as it can be."""
