"""A program in any language as a strategy, over its standard input and output.

docs/protocol.md describes the protocol. The program times its own work, so the pipe is not counted.
"""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ...core import Frame
from ...core.frame import Array
from ...core.limits import MAX_PAIRS
from ...core.notices import Notice
from ...core.strategy import Make
from ..spec import parse_program, read_settings
from .adapter import Adapter
from .changes import CHANGES_NOTE, ChangeTracker, frame_for_index, seams_of, without_objects
from .connection import Connection
from .encodings import Binary, Text
from .files import command_of

_FOUND_REPLY = "found", "K", "NANOSECONDS", "[TESTS]"


def _connect(text: str, idle: list[Connection]) -> Connection:
    """Reuse the idle process if there is one, or else start one. Either way, reset it."""
    if idle:
        connection = idle.pop()
    else:
        connection = Connection(command_of(text))
        connection.configure(read_settings(parse_program(text), connection.parameters))
    connection.send("reset\n")
    return connection


class Program(Adapter):
    def __init__(self, text: str, idle: list[Connection]) -> None:
        self._idle = idle
        self._connection = connection = _connect(text, idle)
        super().__init__(connection.capabilities)
        self.warm_up_seconds = connection.warm_up_seconds
        self.parameters = tuple(connection.parameters)
        self._encoding = Binary(connection) if connection.is_binary else Text(connection)
        self._tracker = None
        if connection.takes_changes:
            self._tracker = ChangeTracker(renumber=True)
            self.note(CHANGES_NOTE)
        if not connection.has_pairs:
            self.derive_pairs()
        self._seams: tuple[object, ...] = ()
        self._tests: int | None = None
        self._frame_times: list[int] = []
        self._scheduled_before = connection.scheduled_ns()
        self._reported_ns = self._clock_step_ns = self._overlong_reports = 0

    def update(self, frame: Frame) -> None:
        self._call_self_timed(super().update, frame)

    def pairs(self) -> Array:
        return super().pairs() if self.filters else self._call_self_timed(super().pairs)

    def circle_pairs(self) -> Array:
        return (
            super().circle_pairs() if self.filters else self._call_self_timed(super().circle_pairs)
        )

    def _call_self_timed(self, call: Callable[..., Any], *arguments: Any) -> Any:
        """Make a call in which cbench only relays data. Only the program's own time counts."""
        start = time.perf_counter_ns()
        untimed_before, reported_before = self.untimed_ns, self._reported_ns
        answer = call(*arguments)
        self.untimed_ns = (
            untimed_before - (self._reported_ns - reported_before) + time.perf_counter_ns() - start
        )
        return answer

    def foreign_update(self, frame: Frame) -> None:
        self._frame_times.append(0)
        self._tests = None
        if self.capabilities.wrap and seams_of(frame) != self._seams:
            if self._tracker and len(self._frame_times) > 1:
                self._send_frame(without_objects(frame))
            self._seams = seams_of(frame)
            x, y, z = (*frame.wrap, False)[:3]
            self._connection.send(f"wrap {x:d} {y:d} {z:d}\n")
        self._send_frame(frame)

    def _send_frame(self, frame: Frame) -> None:
        start = time.perf_counter_ns()
        if self._tracker:
            frame = frame_for_index(frame, self.capabilities.layers)
            self._encoding.send_changes(frame, self._tracker.advance(frame))
        else:
            self._encoding.send_frame(frame)
        self._record_reply(start, *self._connection.read_numbers("updated", "NANOSECONDS"))

    def foreign_pairs(self) -> Array:
        start = time.perf_counter_ns()
        self._connection.send("pairs\n")
        return self._read_pairs(start, first_is_object=True)

    def foreign_circle_pairs(self) -> Array:
        start = time.perf_counter_ns()
        self._connection.send("circles\n")
        return self._read_pairs(start, first_is_object=True)

    def foreign_query(self, probes: Array, layers: Array | None) -> Array:
        start = time.perf_counter_ns()
        self._encoding.send_questions(f"query {len(probes)}", [probes], layers)
        return self._read_pairs(start)

    def foreign_call(self, call: str, points: Array, second: Any, layers: Array | None) -> Any:
        start, count = time.perf_counter_ns(), len(points)
        if call == "nearest":
            self._encoding.send_questions(f"{call} {count} {second}", [points], layers)
        else:
            self._encoding.send_questions(f"{call} {count}", [points, second], layers)
        if call == "within":
            return self._read_pairs(start)
        announced, reported_ns, *tests = self._connection.read_numbers(*_FOUND_REPLY)
        expected = count * second if call == "nearest" else count
        if announced != expected:
            raise self._connection.fault(
                f"announced {announced:,} answers for `{call}`, not {expected:,}"
            )
        rows, values = self._encoding.read_closest(expected)
        if self._tracker:
            hit = np.flatnonzero(rows != -1)
            rows[hit] = self._tracker.rows_of(rows[hit])
        self._record_reply(start, reported_ns, *tests)
        return rows, values

    def _read_pairs(self, start: int, first_is_object: bool = False) -> Array:
        count, reported_ns, *tests = self._connection.read_numbers(*_FOUND_REPLY)
        if count > MAX_PAIRS:
            raise self._connection.fault(
                f"announced {count:,} pairs, past the limit of {MAX_PAIRS:,}"
            )
        found = self._encoding.read_pairs(count)
        if self._tracker:
            objects = found if first_is_object else found[:, 1]
            objects[:] = self._tracker.rows_of(objects)
        self._record_reply(start, reported_ns, *tests)
        return found

    def _record_reply(self, start: int, reported_ns: int, tests: int | None = None) -> None:
        round_trip = time.perf_counter_ns() - start
        if tests is not None:
            self._tests = (self._tests or 0) + tests
        self._frame_times[-1] += reported_ns
        self._reported_ns += reported_ns
        self._clock_step_ns = math.gcd(self._clock_step_ns, reported_ns)
        if reported_ns > round_trip * 1.01:  # Two clocks may run at slightly different rates.
            self._overlong_reports += 1
        self.untimed_ns += round_trip - reported_ns

    def about(self) -> str:
        return "A program of its own, which reports its own times."

    def counters(self) -> dict[str, float]:
        return {} if self._tests is None else {"tests": self._tests}

    def notices(self) -> list[Notice]:
        times, doubts = self._frame_times, []
        if times.count(0) > len(times) / 10:
            doubts.append("it reported times of zero: use a nanosecond clock")
        if len(times) > 2 and self._clock_step_ns >= max(1000, 0.1 * sum(times) / len(times)):
            doubts.append(
                f"its clock is too coarse, with steps of {self._clock_step_ns / 1e6:g} ms"
            )
        if self._overlong_reports:
            doubts.append("it reported times longer than the round trip: give nanoseconds")
        return super().notices() + [Notice("doubt", text) for text in doubts]

    def sample_fields(self) -> dict[str, Any]:
        running, waiting = np.subtract(self._connection.scheduled_ns(), self._scheduled_before)
        return super().sample_fields() | {
            "self_timed": True,
            "peak_bytes": self._connection.meter.rise(),
            "cpu_share": float(running / (running + waiting))
            if min(running, waiting) > 0
            else None,
            "untimed_ns": None,
        }

    def close(self) -> None:
        """Keep the process for the next instance, so that its JIT compiler stays warm."""
        if not self._connection.broken and self._connection not in self._idle:
            self._idle.append(self._connection)


def launcher(text: str) -> Make:
    command_of(text)  # This rejects a malformed command early.
    return partial(Program, text, [])
