"""What is worked out from stored samples: rows, intervals, ranks and fits."""
