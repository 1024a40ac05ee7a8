"""What a game imports."""

from .contacts import Contacts

__all__ = ["Contacts"]
