"""Drop-ins for pygame's calls that collide sprites, with the same hits, order and kills."""

from .native import groupcollide, spritecollide, spritecollideany

__all__ = ["groupcollide", "patch_pygame", "spritecollide", "spritecollideany"]


def patch_pygame() -> None:
    """Replace the three functions in `pygame.sprite`, for a game that calls them from there."""
    import pygame.sprite

    for call in (groupcollide, spritecollide, spritecollideany):
        setattr(pygame.sprite, call.__name__, call)
