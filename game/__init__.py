"""What a game imports. It answers from its first frame, and never waits for the compiler."""

from .contacts import Contacts
from .space import Space
from .sprites import groupcollide
from .warming import warm

__all__ = ["Contacts", "Space", "groupcollide", "warm"]
