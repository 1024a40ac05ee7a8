"""What every form of a user's Python strategy is turned into, before it is run."""

from abc import abstractmethod
from typing import Any, ClassVar, NamedTuple

from ....core import Capabilities, InputError, Strategy
from ....core.questions import CALLS
from ..adapter import Adapter


class Definition(NamedTuple):
    name: str  # the strategy's name in messages
    target: Any  # This is the user's function or class.
    module: dict[str, Any]  # These are the globals of the file that defines it.
    capabilities: Capabilities  # These are as declared. `PythonStrategy.attach` detects the rest.


class FixedArguments(NamedTuple):
    """What cbench itself passes to the function or the class, apart from its settings."""

    positional: int = 0
    keywords: tuple[str, ...] = ()
    description: str = "no argument"


class PythonStrategy(Adapter):
    """Each subclass is one form in which a strategy may be written."""

    circle_signature: ClassVar[str] = "circle_pairs(self)"

    def __init__(self, definition: Definition, settings: dict[str, Any]) -> None:
        super().__init__(self.attach(definition, settings))
        if definition.capabilities.circles and not self.capabilities.circles:
            raise InputError(
                f"{definition.name}: it declares `circles`. Give it {self.circle_signature}."
            )
        if not callable(self.member("pairs")):
            self.derive_pairs()
        self.unused = tuple(call for call in ("query", *CALLS) if self._is_unused(call))

    def _is_unused(self, call: str) -> bool:
        """Whether the user's code has a call of that name which is not meant for cbench."""
        function = self.member(call)
        is_inherited = getattr(function, "__func__", None) is getattr(Strategy, call)
        return callable(function) and not is_inherited and not getattr(self.capabilities, call)

    @abstractmethod
    def attach(self, definition: Definition, settings: dict[str, Any]) -> Capabilities:
        """Bind to the user's code, and return the capabilities that it really has."""

    @abstractmethod
    def member(self, name: str) -> Any:
        """The user's function or method of that name, or None."""

    @staticmethod
    def check(definition: Definition) -> FixedArguments:
        """Refuse a definition whose signatures do not suit this form."""
        return FixedArguments()
