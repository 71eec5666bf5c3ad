"""Runs commands in alternation, so that a machine's drift falls on all of them alike."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple


class Command(NamedTuple):
    words: Sequence[str | Path]
    folder: Path
    before: Callable[[], object] = lambda: None  # not timed
    status: int = 0


class Sample(NamedTuple):
    seconds: float
    mebibytes: float  # the largest process's peak


def tool(name: str) -> Path:
    """One of our own commands, from the environment that runs the benchmark."""
    return Path(sys.executable).with_name(name)


def once(command: Command) -> Sample:
    command.before()
    # Every tool may keep its bytecode, as an installed one has it.
    env = os.environ | {"NRL_K8S_USER": "researcher", "PYTHONDONTWRITEBYTECODE": ""}
    with tempfile.TemporaryFile() as errors:
        began = time.perf_counter()
        process = subprocess.Popen(command.words, cwd=command.folder, stdout=subprocess.DEVNULL, stderr=errors, env=env)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != command.status:
            errors.seek(0)
            raise SystemExit(f"{command.words} ended with {process.returncode}:\n{errors.read().decode()[-3000:]}")
    return Sample(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def alternate(commands: Mapping[str, Command], rounds: int) -> dict[str, list[Sample]]:
    samples: dict[str, list[Sample]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            samples[name].append(once(command))
    return samples


def seconds(samples: Sequence[Sample]) -> float:
    return statistics.median(sample.seconds for sample in samples)


def peak(samples: Sequence[Sample]) -> float:
    return max(sample.mebibytes for sample in samples)


def ratio(over: Sequence[Sample], under: Sequence[Sample]) -> float:
    """The median of the rounds' own ratios."""
    return statistics.median(first.seconds / second.seconds for first, second in zip(over, under, strict=True))
