"""Other libraries as strategies, each used in the fastest way that its documentation offers."""
