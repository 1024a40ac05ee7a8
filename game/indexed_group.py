"""A pygame group that answers `spritecollide` quickly. Importing this imports pygame."""

import copy
import os
from typing import Any

import pygame
from pygame.sprite import Group

from ..core import InputError
from ..core.errors import quote
from .native import SpriteIndex


class IndexedGroup(Group):
    """A group that by default reads every sprite at each query, so it always agrees with pygame.

    With `static` or a `margin`, the game promises that each sprite stays where the group last read
    it. A query then reads only the sprites nearby, and two more to test the promise. The group
    reads a sprite at the first query after the sprite joins, when the sprite is tested against this
    group, after the sprite's `update()` within the group's, and after `moved()` or `refresh()`.

    static  a promise that the sprites do not move
    margin  a promise that none strays further than this, in pixels
    rect    the attribute that `query()` and `reach` go by, such as "hitbox"
    reach   a promise for a `collided` callback of your own: how far apart the rects of a hit can be
    check   test the promises on all sprites at each query. Default: CBENCH_CHECK_GROUPS is 1
    """

    # This stays None in a subclass that overrides iteration, so all its sprites are read.
    sprite_index: SpriteIndex | None = None

    def __init__(
        self,
        *sprites: Any,
        static: bool = False,
        margin: float = 0,
        rect: str = "rect",
        reach: float | None = None,
        check: bool | None = None,
    ) -> None:
        if check is None:
            check = os.environ.get("CBENCH_CHECK_GROUPS") == "1"
        self._set_index(SpriteIndex(margin, reach, check, static, rect))
        super().__init__(*sprites)

    def _set_index(self, index: SpriteIndex) -> None:
        self._sprite_index = index
        if type(self).sprites is Group.sprites and type(self).__iter__ is Group.__iter__:
            self.sprite_index = index

    def add_internal(self, sprite: Any, layer: Any = None) -> None:
        if not self.has_internal(sprite):
            self._sprite_index.added(sprite)
        super().add_internal(sprite)

    def remove_internal(self, sprite: Any) -> None:
        self._sprite_index.removed(sprite)
        super().remove_internal(sprite)

    def query(self, rect: Any) -> list[Any]:
        """The sprites that `rect.colliderect` accepts, by the attribute that `rect=` names."""
        if not hasattr(rect, "colliderect"):
            try:
                rect = getattr(pygame, "FRect", pygame.Rect)(rect)
            except TypeError:
                raise InputError(f"{quote(rect)} is no rect. Give a pygame.Rect.") from None
        return self._sprite_index.query(rect, self)

    def moved(self, sprite: Any) -> None:
        """Read one sprite's rect again, which costs the same in a group of any size."""
        self._sprite_index.moved(sprite)

    def refresh(self) -> None:
        """Make the next query read all the rects again."""
        self._sprite_index.invalidate()

    def update(self, *args: Any, **kwargs: Any) -> None:
        if not self._sprite_index.is_promised:
            super().update(*args, **kwargs)
            return
        moved = self._sprite_index.moved
        for sprite in self.sprites():
            sprite.update(*args, **kwargs)
            moved(sprite)
        self.refresh()

    def copy(self) -> Any:
        duplicate = super().copy()
        duplicate._set_index(copy.copy(self._sprite_index))
        return duplicate
