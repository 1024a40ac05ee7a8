"""Tables and pictures in their final forms: terminal, CSV, Markdown, pandas and HTML."""
