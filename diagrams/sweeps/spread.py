"""Shares a job's runs among threads, or among the workers of a Dask cluster."""

import math
import os
import pickle
import queue
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from contextlib import nullcontext
from typing import Any

from ..simulation.batch import LANES
from .columns import Rows
from .job import Job, Outcome

_BATCH_BYTES = 2**21  # so that a batch's samples are reduced while they are in the cache
_MOST_IN_BATCH = 256  # so that Ctrl-C is seen soon, even among runs too short to pause
_MOST_IN_TASK = 2**12
_SHARES = 8  # for each thread, so that slow runs even out
_POLL = 0.1  # seconds
_alone = threading.Lock()  # held by the one thread of a worker that runs code that is not thread-safe


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_threads(job: Job, rows: Rows, threads: int, report: Callable[[float], None], singly: bool) -> Outcome:
    """Run everything on threads, while this one reports progress and hears Ctrl-C."""
    outcome = job.blank(len(rows))
    spans = _spans(len(rows), 1 if singly else _share(len(rows), threads, _batch_limit(job)))
    waiting, lock, abandoned = iter(spans), threading.Lock(), threading.Event()
    done = 0

    def check(_: float = 0.0) -> None:
        if abandoned.is_set():
            raise CancelledError

    def work() -> None:
        nonlocal done
        for span in waiting:
            check()
            part = job.run(rows[span], check)
            with lock:
                outcome.place(span, part)
                done += len(part.end_time)

    with ThreadPoolExecutor(threads) as pool:
        try:
            working = {pool.submit(work) for _ in range(min(threads, len(spans)))}
            while working:
                finished, working = wait(working, _POLL, FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                report(done)
        finally:
            abandoned.set()
    return outcome


def on_cluster(job: Job, rows: Rows, client: Any, report: Callable[[float], None]) -> Outcome:
    """Run everything as Dask tasks. Each can be redone, so a lost worker loses no runs."""
    from distributed.protocol.pickle import dumps  # which also takes lambdas, and classes in a script

    outcome = job.blank(len(rows))
    batch = _batch_limit(job)
    most = 32 * batch if job.kept else _MOST_IN_TASK
    size = _share(len(rows), max(1, sum(client.nthreads().values())), min(most, _MOST_IN_TASK))
    # As a task's result, the job is sent once, keeps its kernel on each worker, and is made again if lost.
    shared = client.submit(pickle.loads, dumps(job), pure=False)
    spans = _spans(len(rows), size)
    futures = client.map(_task, [pickle.dumps(rows[span]) for span in spans], job=shared, pure=False)
    pending = dict(zip(futures, spans, strict=True))
    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
    done = 0
    try:
        while futures:  # so that nothing here keeps a gathered result alive on the cluster
            futures.pop().add_done_callback(finished.put)
        while pending:
            try:
                future = finished.get(timeout=_POLL)
            except queue.Empty:
                pass
            else:
                part = future.result()
                outcome.place(pending.pop(future), part)
                done += len(part.end_time)
            report(done)
    finally:
        client.cancel([*pending, shared])
    return outcome


def _task(pickled_rows: bytes, job: Job) -> Outcome:
    rows = pickle.loads(pickled_rows)
    outcome = job.blank(len(rows))
    with nullcontext() if job.is_thread_safe else _alone:
        for span in _spans(len(rows), _batch_limit(job)):
            outcome.place(span, job.run(rows[span]))
    return outcome


def _batch_limit(job: Job) -> int:
    size = 8 * (len(job.recording.times) * len(job.recording.elements) + len(job.base) + 1)
    return min(_MOST_IN_BATCH, LANES * max(1, _BATCH_BYTES // (LANES * size)))


def _share(runs: int, threads: int, most: int) -> int:
    """How many runs to hand out at a time: whole sets of lanes, unless that would leave a thread idle."""
    if runs < LANES * threads:
        return math.ceil(runs / threads)
    return min(most, LANES * math.ceil(runs / (LANES * threads * _SHARES)))


def _spans(runs: int, size: int) -> list[slice]:
    return [slice(first, first + size) for first in range(0, runs, size)]
