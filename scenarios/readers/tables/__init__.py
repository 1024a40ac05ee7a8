"""Tables of boxes: text, workbooks and Parquet. All name their columns in the same ways."""
