"""When the installed pygame kills the sprites that it finds, and what a kill may change."""

import ast
import inspect
import textwrap
from functools import cache
from importlib.util import find_spec, module_from_spec
from typing import Any, NamedTuple

_PLAIN_MODULES = ("pygame.sprite", "cbench.game.indexed_group")
_SHAPE_NAMES = ("rect", "image", "mask", "radius")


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
    """Whether its `kill`, and what that calls in its groups, are sure to move no sprite."""
    from pygame.sprite import Sprite

    if not isinstance(sprite, Sprite) or not hasattr(sprite.kill, "__func__"):
        return False
    if sprite.kill.__func__ is not Sprite.kill:
        kinds = type(sprite).__mro__[: type(sprite).__mro__.index(Sprite)]
        overrides = [vars(kind)["kill"] for kind in kinds if "kill" in vars(kind)]
        if sprite.kill.__func__ not in overrides or not all(map(_only_keeps_count, overrides)):
            return False
    # Many games keep an attribute called `groups`, which hides the method.
    hooks = (group.remove_internal for group in Sprite.groups(sprite))
    return all(getattr(hook, "__module__", None) in _PLAIN_MODULES for hook in hooks)


@cache
def _only_keeps_count(kill: Any) -> bool:
    """Whether a game's `kill` does no more than call the usual one, and note what has died.

    It may add to a number, set a constant and append to a list. Any other code might move a sprite.
    """
    try:
        (function,) = ast.parse(textwrap.dedent(inspect.getsource(kill))).body
    except (OSError, TypeError, SyntaxError, ValueError):
        return False
    if not isinstance(function, ast.FunctionDef) or function.decorator_list:
        return False
    return all(map(_is_harmless, function.body))


def _is_harmless(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Constant()) | ast.Global() | ast.Nonlocal() | ast.Pass():
            return True
        case ast.Expr(ast.Call(ast.Attribute(owner, "kill"))):
            return ast.unparse(owner).startswith("super(") or ast.unparse(owner).endswith("Sprite")
        case ast.Expr(ast.Call(ast.Attribute(_, "append") as method, [argument])):
            return _is_plain_name(method) and _is_plain_name(argument)
        case ast.AugAssign(target, _, ast.Constant()) | ast.Assign([target], ast.Constant()):
            return _is_plain_name(target)
    return False


def _is_plain_name(node: ast.expr) -> bool:
    """Such as `self.game.score`, in which no word is a part of a sprite's shape or of a rect."""
    from pygame import Rect

    if isinstance(node, ast.Attribute):
        is_shape = node.attr in _SHAPE_NAMES or hasattr(Rect, node.attr)
        return not is_shape and _is_plain_name(node.value)
    return isinstance(node, ast.Name)
