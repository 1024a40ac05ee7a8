"""A program in any language as a strategy, over lines of text on its standard input and output.

docs/protocol.md describes the protocol. The program times its own work, so the pipe is not counted.
"""

import math
import shutil
import subprocess
import time
import weakref
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from ...core import Capabilities, Frame, InputError
from ...core.errors import StrategyFault, describe_exit, quote
from ...core.frame import Array
from ...core.limits import MAX_PAIRS
from ...core.memory import PeakMeter
from ...core.strategy import Make, Parameter
from ..spec import Spec, parse_program, read_settings
from .adapter import Adapter
from .declarations import read_capabilities
from .files import command_of

VERSIONS = ("1", "2")
MOST_SETTINGS = 100
WARM_UP_SECONDS = 1.0
_LONGEST_LINE = 1000
_ROWS_PER_WRITE = 50_000
_WORDS: dict[str, Any] = {"true": True, "false": False, "2": 2, "3": 3}
_STDOUT = "Only replies may go to standard output; print to standard error."


class _Connection:
    def __init__(self, command: list[str], spec: Spec) -> None:
        try:
            self._process = subprocess.Popen(
                [shutil.which(command[0]) or command[0], *command[1:]],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
        except OSError as error:
            raise InputError(
                f"cannot run {quote(command[0])}: {error.strerror}. "
                "Install it, or give its path, as ./program."
            ) from None
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        weakref.finalize(self, _end, self._process)
        self.broken = False
        self.parameters: list[Parameter] = []
        self._greet()
        values = read_settings(spec, self.parameters)
        for name in (parameter.name for parameter in self.parameters):
            if name in values:
                self.send(f"set {name} {values[name]}\n")
        self.meter = PeakMeter(self._process.pid)

    def _greet(self) -> None:
        """The greeting names the oldest version, so that a program written for it still starts."""
        self.send(f"cbench {VERSIONS[0]}\n")
        line = self._line("ready 1")
        while line[0] == "setting" and len(self.parameters) < MOST_SETTINGS:
            self.parameters.append(self._setting(line[1:]))
            line = self._line("ready 2")
        version, *words = self._expect(line, "ready", "ready 1")
        if version not in VERSIONS:
            raise self.fault(f"speaks protocol {quote(version)}, and this cbench speaks 1 and 2")
        declared: dict[str, Any] = {"query": False}
        for word in words:
            key, _, text = word.partition("=")
            values = [_WORDS.get(item, item) for item in (text or "true").split(",")]
            declared[key] = values if key in ("dims", "dtypes") else values[0]
        self.warms_up = declared.pop("jit", True) is not False
        if version == "1" and (self.parameters or declared.get("layers")):
            raise self.fault("declares settings or layers, which need protocol 2. Say `ready 2`")
        self.capabilities: Capabilities = read_capabilities(declared, "its `ready` line")

    def _setting(self, words: list[str]) -> Parameter:
        if len(words) >= 3 and words[0].isidentifier():
            name, default, *span = words
            for kind in (int, float):
                with suppress(ValueError):
                    value, low, high = map(kind, words[1:])
                    if -math.inf < low <= value <= high < math.inf:
                        return Parameter(name, kind, value, low=low, high=high)
            if default in span and not default.lstrip("-")[:1].isdigit():
                return Parameter(name, str, default, choices=tuple(span))
        raise self.fault(
            f"said {quote(' '.join(['setting', *words]))} in place of "
            "`setting NAME DEFAULT LEAST MOST` or `setting NAME DEFAULT WORD WORD...`"
        )

    def fault(self, what: str) -> StrategyFault:
        self.broken = True
        return StrategyFault(f"the program {what}")

    def send(self, text: str) -> None:
        with suppress(OSError):  # it has exited, and reading its reply will say how
            self._input.write(text.encode())

    def send_rows(self, *tables: Array) -> None:
        """Side by side. A repr is the shortest text that reads back as the very same double."""
        for start in range(0, len(tables[0]), _ROWS_PER_WRITE):
            parts = (np.atleast_2d(table[start : start + _ROWS_PER_WRITE].T) for table in tables)
            columns = [column for part in parts for column in part.tolist()]
            line = " ".join(["%r"] * len(columns)) + "\n"
            self.send("".join([line % row for row in zip(*columns, strict=True)]))

    def _line(self, form: str) -> list[str]:
        with suppress(OSError):
            self._input.flush()
        while line := self._output.readline(_LONGEST_LINE):
            if words := line.decode("utf-8-sig", errors="replace").split():
                return words
        raise self._gone(f"before it said `{form}`")

    def _expect(self, line: list[str], word: str, form: str) -> list[str]:
        if line[0] != word or len(line) < 2:
            raise self.fault(f"said {quote(' '.join(line))} in place of `{form}`. {_STDOUT}")
        return line[1:]

    def numbers(self, word: str, *names: str) -> list[int]:
        """A reply's numbers. The one that `names` puts in brackets may be left out."""
        form = " ".join([word, *names])
        given = self._expect(self._line(form), word, form)
        with suppress(ValueError, OverflowError):
            values = [round(float(text)) for text in given]
            needed = sum(not name.startswith("[") for name in names)
            if needed <= len(values) <= len(names) and 0 <= min(values) <= max(values) < 1e18:
                return values
        raise self.fault(f"said {quote(' '.join([word, *given]))} in place of `{form}`")

    def read_pairs(self, count: int) -> Array:
        if count > MAX_PAIRS:
            raise self.fault(f"announced {count:,} pairs, past the limit of {MAX_PAIRS:,}")
        found = np.empty((count, 2), np.int64)
        for start in range(0, count, _ROWS_PER_WRITE):
            wanted = min(count - start, _ROWS_PER_WRITE)
            lines = list(islice(self._output, wanted))
            try:
                rows = np.array(b" ".join(lines).split(), np.int64)
                found[start : start + wanted] = rows.reshape(wanted, 2)
            except (ValueError, OverflowError):
                for line in lines:
                    words = line.split()
                    if len(words) != 2 or not all(w.isdigit() and len(w) < 19 for w in words):
                        said = quote(line.decode(errors="replace").strip())
                        raise self.fault(
                            f"said {said} in place of a pair `I J`. {_STDOUT}"
                        ) from None
                raise self._gone(f"after {start + len(lines):,} of {count:,} pairs") from None
        return found

    def read_closest(self, count: int) -> tuple[Array, Array]:
        """Lines `ROW VALUE`, or `-1` alone where there is no box."""
        found = np.empty((count, 2))
        for index in range(count):
            words = self._line("ROW VALUE")
            try:
                found[index] = (
                    (-1, np.inf) if words[0] == "-1" else (int(words[0]), float(words[1]))
                )
            except (ValueError, IndexError, OverflowError):
                said = quote(" ".join(words))
                raise self.fault(f"said {said} in place of `ROW VALUE`. {_STDOUT}") from None
        return found[:, 0], found[:, 1]

    def _gone(self, when: str) -> StrategyFault:
        try:
            return self.fault(f"{describe_exit(self._process.wait(1))} {when}")
        except subprocess.TimeoutExpired:
            return self.fault(f"closed its output {when}")


def _end(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    for pipe in (process.stdin, process.stdout):
        with suppress(OSError):
            pipe.close()  # pyright: ignore[reportOptionalMemberAccess]
    process.wait()


class Program(Adapter):
    def __init__(self, text: str, idle: list[_Connection]) -> None:
        self._idle = idle
        self._connection = (
            idle.pop() if idle else _Connection(command_of(text), parse_program(text))
        )
        self._connection.send("reset\n")
        super().__init__(self._connection.capabilities)
        self.warm_up_seconds = WARM_UP_SECONDS * self._connection.warms_up
        self.parameters = tuple(self._connection.parameters)
        self._tests: int | None = None
        self._frame_times: list[int] = []
        self._tick = self._too_long = 0

    def foreign_update(self, frame: Frame) -> None:
        start, dims, boxes = time.perf_counter_ns(), frame.dims, frame.boxes
        world = frame.world
        if world is None:
            corners = boxes if len(boxes) else np.zeros((1, 2 * dims))
            world = np.concatenate([corners[:, :dims].min(axis=0), corners[:, dims:].max(axis=0)])
        layered, send_rows = self.capabilities.layers, self._connection.send_rows
        layers = f" {len(frame.collides)}" if layered else ""
        self._connection.send(f"update {len(boxes)} {dims} {boxes.dtype.name}{layers}\n")
        send_rows(world[None])
        if layered:
            send_rows(frame.collides.astype(int))
            send_rows(frame.ids, boxes, frame.layers)
        else:
            send_rows(frame.ids, boxes)
        self._frame_times.append(0)
        self._tests = None
        self._account(start, *self._connection.numbers("updated", "NANOSECONDS"))

    def foreign_pairs(self) -> Array:
        start = time.perf_counter_ns()
        self._connection.send("pairs\n")
        return self._answer(start)

    def foreign_query(self, probes: Array, layers: Array | None) -> Array:
        start = time.perf_counter_ns()
        self._connection.send(f"query {len(probes)}\n")
        self._send_questions(probes, layers=layers)
        return self._answer(start)

    def foreign_call(self, call: str, points: Array, second: Any, layers: Array | None) -> Any:
        start, count = time.perf_counter_ns(), len(points)
        if call == "nearest":
            self._connection.send(f"{call} {count} {second}\n")
            self._send_questions(points, layers=layers)
        else:
            self._connection.send(f"{call} {count}\n")
            self._send_questions(points, second, layers=layers)
        if call == "within":
            return self._answer(start)
        lines, own, *tests = self._connection.numbers("found", "K", "NANOSECONDS", "[TESTS]")
        wanted = count * second if call == "nearest" else count
        if lines != wanted:
            raise self._connection.fault(f"announced {lines:,} lines for `{call}`, not {wanted:,}")
        found = self._connection.read_closest(lines)
        self._count_tests(tests)
        self._account(start, own)
        return found

    def _count_tests(self, tests: list[int]) -> None:
        if tests:
            self._tests = (self._tests or 0) + tests[0]

    def _send_questions(self, *tables: Array, layers: Array | None) -> None:
        if self.capabilities.layers:
            own = np.full(len(tables[0]), -1) if layers is None else layers
            self._connection.send_rows(*tables, own)
        else:
            self._connection.send_rows(*tables)

    def _answer(self, start: int) -> Array:
        count, own, *tests = self._connection.numbers("found", "K", "NANOSECONDS", "[TESTS]")
        found = self._connection.read_pairs(count)
        self._count_tests(tests)
        self._account(start, own)
        return found

    def _account(self, start: int, own: int) -> None:
        round_trip = time.perf_counter_ns() - start
        self._frame_times[-1] += own
        self._tick = math.gcd(self._tick, own)
        if own > round_trip * 1.01:  # Two clocks may run at slightly different rates.
            self._too_long += 1
        self.untimed_ns += round_trip - own

    def about(self) -> str:
        return "A program of its own, which reports its own times."

    def counters(self) -> dict[str, float]:
        return {} if self._tests is None else {"tests": self._tests}

    def remarks(self) -> dict[str, Any]:
        times, doubts = self._frame_times, []
        if times.count(0) > len(times) / 10:
            doubts.append("it reported times of zero: use a nanosecond clock")
        if len(times) > 2 and self._tick >= max(1000, 0.1 * sum(times) / len(times)):
            doubts.append(f"its clock is too coarse, with steps of {self._tick / 1e6:g} ms")
        if self._too_long:
            doubts.append("it reported times longer than the round trip: give nanoseconds")
        return super().remarks() | {
            "self_timed": True,
            "doubts": doubts,
            "peak_bytes": self._connection.meter.rise(),
            "cpu_share": None,
            "untimed_ns": None,
        }

    def close(self) -> None:
        """The process lives on for the next instance, so that its JIT compiler stays warm."""
        if not self._connection.broken and self._connection not in self._idle:
            self._idle.append(self._connection)


def launcher(text: str) -> Make:
    command_of(text)  # refuses a bad one now
    return partial(Program, text, [])
