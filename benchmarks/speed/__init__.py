"""How fast the strategies, the game calls and the commands are."""
