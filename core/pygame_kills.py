"""When the installed pygame kills the sprites that it finds, which differs between its versions."""

from functools import cache
from importlib.util import find_spec, module_from_spec
from typing import Any, NamedTuple

_PLAIN_MODULES = ("pygame.sprite", "cbench.game.indexed_group")


class KillOrder(NamedTuple):
    """Where one of these is false, it kills when all have been tested."""

    kills_each_hit_at_once: bool  # in `spritecollide`
    kills_each_asker_at_once: bool  # in `groupcollide`


@cache
def kill_order() -> KillOrder:
    """It tries a new copy of pygame's module, since a game may have patched the usual one."""
    spec: Any = find_spec("pygame.sprite")
    sprite: Any = module_from_spec(spec)
    spec.loader.exec_module(sprite)

    def tests_a_smaller_group(collide: Any) -> bool:
        group, sizes = sprite.Group(sprite.Sprite(), sprite.Sprite()), []
        for each in group:
            each.rect = sprite.Rect(0, 0, 1, 1)
        collide(group, lambda a, b: sizes.append(len(group)) is None)
        return sizes[-1] < 2

    return KillOrder(
        tests_a_smaller_group(lambda g, hits: sprite.spritecollide(g.sprites()[0], g, True, hits)),
        tests_a_smaller_group(lambda g, hits: sprite.groupcollide(g, g, True, False, hits)),
    )


def dies_plainly(sprite: Any) -> bool:
    """Whether its `kill`, and what that calls in its groups, run none of a game's own code."""
    from pygame.sprite import Sprite

    if not isinstance(sprite, Sprite) or getattr(sprite.kill, "__func__", None) is not Sprite.kill:
        return False
    # Many games keep an attribute called `groups`, which hides the method.
    hooks = (group.remove_internal for group in Sprite.groups(sprite))
    return all(getattr(hook, "__module__", None) in _PLAIN_MODULES for hook in hooks)
