"""What is written to disk, and the folder that holds it."""
