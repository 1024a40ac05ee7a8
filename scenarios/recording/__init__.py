"""Recording a game, and the two formats that a recording is stored in."""
