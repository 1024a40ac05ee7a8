"""Readers of users' scenes. Each turns one kind of file into a Scene."""
