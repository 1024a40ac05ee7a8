"""Where frames come from: scenario files, and users' own recordings."""

from .recording.recorder import Recorder

__all__ = ["Recorder"]
