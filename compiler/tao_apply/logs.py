"""Reads and follows the logs of pods and of Ray drivers."""

import contextlib
import re
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click

from tao_apply.console import warn
from tao_apply.errors import Failure, Unreachable
from tao_apply.kube import Kube, together
from tao_apply.ray.client import ENDED, Ray
from tao_apply.redaction import masked
from tao_apply.resources import Resource, dig

Sink = Callable[[str, str], None]  # takes a stream's label and one line
DRIVER = "driver"
_INDEX = "batch.kubernetes.io/job-completion-index"
_DRAIN_SECONDS = 20


class Stream(NamedTuple):
    label: str
    pod: str
    container: str
    restarts: int


def _rank(pod: Resource) -> tuple[int, str]:
    return int(pod.annotations.get(_INDEX, -(pod.labels.get("ray.io/node-type") == "head"))), pod.name


def streams(pods: Sequence[Resource]) -> Iterator[Stream]:
    """Every container that has started, rank 0's first."""
    for pod in sorted(pods, key=_rank):
        label = f"rank-{pod.annotations[_INDEX]}" if _INDEX in pod.annotations else pod.name
        main = pod.at("spec.containers")[0]["name"]
        for container in pod.container_statuses():
            if any(dig(container, path) for path in ("state.running", "state.terminated", "lastState.terminated")):
                suffix = "" if container["name"] == main else f".{container['name']}"
                yield Stream(label + suffix, pod.name, container["name"], container.get("restartCount", 0))


def _words(kube: Kube, stream: Stream) -> tuple[str, ...]:
    return "logs", "-n", kube.namespace, stream.pod, "-c", stream.container


def lines_of(text: str, tail: int = -1) -> list[str]:
    """Only a line feed ends a line: progress bars redraw themselves with carriage returns."""
    lines = text.removesuffix("\n").split("\n") if text else []
    return lines if tail < 0 else lines[max(len(lines) - tail, 0) :]


def read_stream(kube: Kube, stream: Stream, option: str) -> str:
    return kube.run(*_words(kube, stream), option, patience=5).decode(errors="replace")


def print_line(label: str, line: str) -> None:
    click.echo(f"[{label}] {masked(line)}")


def print_pods(kube: Kube, pods: Sequence[Resource], tail: int) -> bool:
    """False if there was no log to read."""

    def read(stream: Stream) -> str | None:
        try:
            return read_stream(kube, stream, f"--tail={tail}")
        except Failure as error:
            warn(f"no log from {stream.pod}: {error.message}")
            return None

    found = list(streams(pods))
    texts = together(read, found)
    for stream, text in zip(found, texts, strict=True):
        for line in lines_of(text or ""):
            print_line(stream.label, line)
    return any(text is not None for text in texts)


def saved(folder: Path) -> Iterator[tuple[str, str]]:
    for path in sorted(folder.glob("*.log"), key=lambda path: (len(path.name), path.name)):
        yield path.stem, path.read_bytes().decode(errors="replace")


@contextlib.contextmanager
def saving(folder: Path) -> Iterator[Sink]:
    """Prints each line and keeps it. A stream starts from its beginning, so its earlier copy is replaced."""
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    with contextlib.ExitStack() as stack:
        writers: dict[str, Callable[[str], int]] = {}

        def keep(label: str, line: str) -> None:
            if label not in writers:
                writers[label] = stack.enter_context((folder / f"{label}.log").open("w", 1, "utf-8", newline="")).write
            writers[label](f"{masked(line)}\n")
            with contextlib.suppress(BrokenPipeError):
                print_line(label, line)

        yield keep


class Follower(contextlib.AbstractContextManager["Follower"]):
    """Follows each stream in a thread, and takes it up again where it dropped."""

    def __init__(self, kube: Kube, sink: Sink, tail: int = -1, submitter: str | None = None) -> None:
        self._kube, self._sink, self._tail, self._submitter = kube, sink, tail, submitter
        self._threads: dict[object, threading.Thread] = {}
        self._closers: set[Callable[[], None]] = set()
        self._ending, self._closed, self._lock = threading.Event(), False, threading.Lock()
        self.broken = False  # whoever read the output has gone

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._ending.set()
        deadline = time.monotonic() + (0 if kind or self.broken else _DRAIN_SECONDS)
        for thread in self._threads.values():
            thread.join(max(deadline - time.monotonic(), 0))
        with self._lock:
            self._closed = True
        for close in list(self._closers):
            close()

    @property
    def following(self) -> bool:
        return any(thread.is_alive() for thread in self._threads.values()) and not self.broken

    def pods(self, pods: Sequence[Resource]) -> None:
        for stream in streams(pods):
            self._start(stream, self._follow_pod, stream)

    def driver(self, cluster: str, job_id: str) -> None:
        self._start((cluster, job_id), self._follow_driver, cluster, job_id)

    def _start(self, key: object, work: Callable[..., None], *arguments: object) -> None:
        if key not in self._threads:
            self._threads[key] = threading.Thread(target=work, args=arguments, daemon=True)
            self._threads[key].start()

    def _emit(self, label: str, line: str) -> None:
        with self._lock:
            try:
                if not self._closed:
                    self._sink(label, line)
            except BrokenPipeError:
                self.broken = True

    def _is_running(self, stream: Stream) -> bool:
        try:
            pod = self._kube.get("Pod", stream.pod)
        except Failure as error:
            return isinstance(error, Unreachable)
        return any(
            (one["name"], one.get("restartCount", 0)) == stream[2:] and dig(one, "state.running")
            for one in (pod.container_statuses() if pod else ())
        )

    def _follow_pod(self, stream: Stream) -> None:
        last, seen, may_retry = "", 0, True  # the latest time stamp, and how many lines had it
        while not self._closed:
            start = f"--since-time={last}" if last else f"--tail={self._tail}"
            command = self._kube.command(*_words(self._kube, stream), "--follow", "--timestamps", start)
            resume_at, repeats = last, seen
            with subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            ) as process:
                self._closers.add(process.kill)
                for raw in process.stdout or ():
                    stamp, _, line = raw.decode(errors="replace").removesuffix("\n").partition(" ")
                    if not re.match(r"\d{4}-.*T", stamp) or stamp < resume_at:
                        continue
                    if stamp == resume_at and (repeats := repeats - 1) >= 0:
                        continue
                    resume_at = ""
                    last, seen = max(last, stamp), 1 if stamp > last else seen + (stamp == last)
                    self._emit(stream.label, line)
            self._closers.discard(process.kill)
            if not self._is_running(stream):
                if not (process.returncode and may_retry):
                    return
                may_retry = False  # it dropped, and then the container ended: fetch the rest
            time.sleep(1)

    def _follow_driver(self, cluster: str, job_id: str) -> None:
        done: int | None = None
        with Ray(self._kube, cluster, self._submitter, tries=2) as ray:
            self._closers.add(ray.close)
            while not self._closed:
                began, is_last = time.monotonic(), self._ending.is_set()
                try:
                    is_last = dig(ray.job(job_id), "status") in ENDED or is_last
                    text = ray.log(job_id) or ""
                    text = text if is_last else text[: text.rfind("\n") + 1]
                    for line in lines_of(text, self._tail) if done is None else lines_of(text[done:]):
                        self._emit(DRIVER, line)
                    done = len(text)
                except Unreachable:
                    began = time.monotonic()
                except Failure as error:
                    warn(f"cannot follow the driver's log: {error.message}")
                    return
                if is_last:
                    return
                # Ray sends the whole log each time, so a long one is asked for less often.
                self._ending.wait(min(max(1, 3 * (time.monotonic() - began)), 30))
