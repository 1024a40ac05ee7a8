"""What a game imports. With the default strategy it needs only NumPy, and compiles nothing."""

from .contacts import Contacts
from .space import Space
from .sprites import groupcollide
from .warming import warm

__all__ = ["Contacts", "Space", "groupcollide", "warm"]
