"""Maps a function over all cores. Forked workers share the parent's parsed files and warm caches."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")
_ITEMS_PER_WORKER = 16  # fewer do not pay for a fork
_BATCH = 8


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _work(function: Callable[[Any], Any], batches: Sequence[Sequence[Any]], sender: Any, receivers: list[Any]) -> None:
    for receiver in receivers:
        receiver.close()  # so that a write fails, and this process ends, if the parent is killed
    try:
        for batch in batches:
            sender.send([function(item) for item in batch])
        sender.send(None)
    except (BrokenPipeError, KeyboardInterrupt):
        pass
    except OSError as problem:
        sender.send(problem)


def unordered_map(function: Callable[[Item], Value], items: Sequence[Item], jobs: int) -> Iterator[Value]:
    workers = min(jobs, len(items) // _ITEMS_PER_WORKER)
    if workers < 2:
        yield from map(function, items)
        return
    import multiprocessing
    from multiprocessing.connection import wait

    yield function(items[0])  # here, so that every worker inherits the imports
    batches = [items[start : start + _BATCH] for start in range(1, len(items), _BATCH)]
    context = multiprocessing.get_context("fork")
    receivers: list[Any] = []
    processes = []
    try:
        for index in range(workers):
            receiver, sender = context.Pipe(duplex=False)
            receivers.append(receiver)
            processes.append(context.Process(target=_work, args=(function, batches[index::workers], sender, receivers)))
            processes[-1].start()
            sender.close()
        while receivers:
            ready: Any = wait(receivers)[0]
            try:
                message = ready.recv()
            except EOFError:
                raise RuntimeError("a compiler process ended before its work was done") from None
            if isinstance(message, OSError):
                raise message
            if message is None:
                receivers.remove(ready)
            else:
                yield from message
    finally:
        for process in processes:
            process.kill()
            process.join()
