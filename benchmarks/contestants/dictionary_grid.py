"""The grid that a careful pygame programmer writes by hand, behind the calls of pygame's sprites.

A sprite is listed in each cell that it touches, and is listed anew only when those cells change.
Hits come in no particular order, which spares it the sorting that pygame's order would take.
"""

from typing import Any

import pygame

CELL_SHIFT = 6  # A cell is 64 pixels wide. 128 is as quick, and 32 is a tenth slower.


def span_of(rect: pygame.Rect) -> tuple[int, int, int, int]:
    x, y, width, height = rect
    return (
        x >> CELL_SHIFT,
        y >> CELL_SHIFT,
        (x + width - 1) >> CELL_SHIFT,
        (y + height - 1) >> CELL_SHIFT,
    )


def keys_of(span: tuple[int, int, int, int]) -> list[int]:
    left, top, right, bottom = span
    return [x << 16 | y for x in range(left, right + 1) for y in range(top, bottom + 1)]


class GridGroup(pygame.sprite.Group):
    def __init__(self) -> None:
        super().__init__()
        self.cells: dict[int, dict[Any, pygame.Rect]] = {}
        self.spans: dict[Any, tuple[int, int, int, int]] = {}
        self.pending: dict[Any, None] = {}

    def add_internal(self, sprite: Any, layer: Any = None) -> None:
        super().add_internal(sprite)
        self.pending[sprite] = None

    def remove_internal(self, sprite: Any) -> None:
        super().remove_internal(sprite)
        self.pending.pop(sprite, None)
        self._remove_from_cells(sprite)

    def _remove_from_cells(self, sprite: Any) -> None:
        if span := self.spans.pop(sprite, None):
            for key in keys_of(span):
                del self.cells[key][sprite]

    def _add_to_cells(self, sprite: Any, span: tuple[int, int, int, int]) -> None:
        self.spans[sprite] = span
        for key in keys_of(span):
            self.cells.setdefault(key, {})[sprite] = sprite.rect

    def insert_pending(self) -> None:
        for sprite in self.pending:
            self._add_to_cells(sprite, span_of(sprite.rect))
        self.pending.clear()

    def update(self, *arguments: Any) -> None:
        spans = self.spans
        for sprite in self.sprites():
            sprite.update(*arguments)
            if (old_span := spans.get(sprite)) and old_span != (span := span_of(sprite.rect)):
                self._remove_from_cells(sprite)
                self._add_to_cells(sprite, span)


def spritecollide(sprite: Any, group: GridGroup, dokill: bool) -> list[Any]:
    if group.pending:
        group.insert_pending()
    rect, cells, hits = sprite.rect, group.cells, []
    x, y, width, height = rect
    column, right = x >> CELL_SHIFT, (x + width - 1) >> CELL_SHIFT
    top, bottom = y >> CELL_SHIFT, (y + height - 1) >> CELL_SHIFT
    while column <= right:
        row = top
        while row <= bottom:
            if cell := cells.get(column << 16 | row):
                for other, _ in rect.collidedictall(cell, True):
                    if other not in hits:
                        hits.append(other)
            row += 1
        column += 1
    if dokill:
        for other in hits:
            other.kill()
    return hits


def spritecollideany(sprite: Any, group: GridGroup) -> Any:
    hits = spritecollide(sprite, group, False)
    return hits[0] if hits else None


def groupcollide(first: GridGroup, second: GridGroup, kill_first: bool, kill_second: bool) -> dict:
    found = {}
    for sprite in first.sprites():
        if hits := spritecollide(sprite, second, kill_second):
            found[sprite] = hits
            if kill_first:
                sprite.kill()
    return found
