"""Detecting when the installed pygame kills the sprites it finds, and whether a kill moves any."""

import ast
import inspect
import textwrap
from functools import cache
from importlib.util import find_spec, module_from_spec
from typing import Any, NamedTuple

_TRUSTED_MODULES = ("pygame.sprite", "cbench.game.indexed_group")
_SHAPE_ATTRIBUTES = ("rect", "image", "mask", "radius")


class KillOrder(NamedTuple):
    """If a field is false, pygame kills those sprites only after it has tested them all."""

    kills_each_hit_at_once: bool  # This is for the hits of `spritecollide`.
    kills_each_asker_at_once: bool  # This is for the first group of `groupcollide`.


@cache
def kill_order() -> KillOrder:
    """Probe a fresh copy of pygame's module, since a game may have patched the imported one."""
    spec: Any = find_spec("pygame.sprite")
    sprite: Any = module_from_spec(spec)
    spec.loader.exec_module(sprite)

    def kills_between_tests(collide: Any) -> bool:
        group, sizes = sprite.Group(sprite.Sprite(), sprite.Sprite()), []
        for each in group:
            each.rect = sprite.Rect(0, 0, 1, 1)
        collide(group, lambda a, b: sizes.append(len(group)) is None)
        return sizes[-1] < 2

    return KillOrder(
        kills_between_tests(lambda g, hits: sprite.spritecollide(g.sprites()[0], g, True, hits)),
        kills_between_tests(lambda g, hits: sprite.groupcollide(g, g, True, False, hits)),
    )


def kill_moves_nothing(sprite: Any) -> bool:
    """Whether a sprite's `kill`, and what that calls in its groups, are sure to move no sprite."""
    from pygame.sprite import Sprite

    if not isinstance(sprite, Sprite) or not hasattr(sprite.kill, "__func__"):
        return False
    if sprite.kill.__func__ is not Sprite.kill:
        subclasses = type(sprite).__mro__[: type(sprite).__mro__.index(Sprite)]
        overrides = [vars(cls)["kill"] for cls in subclasses if "kill" in vars(cls)]
        if sprite.kill.__func__ not in overrides or not all(map(_only_does_bookkeeping, overrides)):
            return False
    # Many games keep an attribute called `groups`, which hides the method.
    hooks = (group.remove_internal for group in Sprite.groups(sprite))
    return all(getattr(hook, "__module__", None) in _TRUSTED_MODULES for hook in hooks)


@cache
def _only_does_bookkeeping(kill: Any) -> bool:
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
    """Whether it is a dotted name like `self.game.score`, with no attribute of a shape or rect."""
    from pygame import Rect

    if isinstance(node, ast.Attribute):
        is_shape = node.attr in _SHAPE_ATTRIBUTES or hasattr(Rect, node.attr)
        return not is_shape and _is_plain_name(node.value)
    return isinstance(node, ast.Name)
