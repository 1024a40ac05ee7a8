"""A pygame group that answers `spritecollide` from an index. Importing this imports pygame."""

import os
from typing import Any

from pygame.sprite import Group

from ..core.native import SpriteIndex


class IndexedGroup(Group):
    """pygame tells no one when a rect moves, so the game makes this group a promise.

    The promise is that each sprite stays within `margin` of where the group last read it. The group
    reads a sprite at the first question after it joins, when it asks a question of this group,
    after its own `update()` within this group's, and after `moved()` or `refresh()`.

    margin  how far a sprite may stray, in pixels
    reach   for a `collided` callback of your own: how far apart the rects of a hit can be
    check   test the promise at each question, which is slow. Default: CBENCH_CHECK_GROUPS is 1
    """

    # A subclass that lists its sprites in another order has none, and is read whole.
    sprite_index: SpriteIndex | None = None

    def __init__(
        self,
        *sprites: Any,
        margin: float = 0,
        reach: float | None = None,
        check: bool | None = None,
    ) -> None:
        if check is None:
            check = os.environ.get("CBENCH_CHECK_GROUPS") == "1"
        self._sprite_index = SpriteIndex(margin, reach, check)
        if type(self).sprites is Group.sprites and type(self).__iter__ is Group.__iter__:
            self.sprite_index = self._sprite_index
        super().__init__(*sprites)

    def add_internal(self, sprite: Any, layer: Any = None) -> None:
        if not self.has_internal(sprite):
            self._sprite_index.added(sprite)
        super().add_internal(sprite)

    def remove_internal(self, sprite: Any) -> None:
        self._sprite_index.removed(sprite)
        super().remove_internal(sprite)

    def moved(self, sprite: Any) -> None:
        """Read one sprite's rect again, which costs the same in a group of any size."""
        self._sprite_index.moved(sprite)

    def refresh(self) -> None:
        """Have all the rects read again, which the next question does."""
        self._sprite_index.forget()

    def update(self, *args: Any, **kwargs: Any) -> None:
        moved = self._sprite_index.moved
        for sprite in self.sprites():
            sprite.update(*args, **kwargs)
            moved(sprite)
        self.refresh()

    def copy(self) -> Any:
        own = super().copy()
        index = self._sprite_index
        own._sprite_index = SpriteIndex(index.margin, index.reach, index.check)
        if own.sprite_index is not None:
            own.sprite_index = own._sprite_index
        return own
