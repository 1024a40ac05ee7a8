"""Where frames come from: scenario files, and users' own recordings."""
