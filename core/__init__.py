"""What every part of cbench shares: frames, the strategy interface and errors."""

from .errors import InputError, LimitError, StrategyWarning
from .frame import Frame
from .strategy import Capabilities, Parameter, Strategy

__all__ = [
    "Capabilities",
    "Frame",
    "InputError",
    "LimitError",
    "Parameter",
    "Strategy",
    "StrategyWarning",
]
