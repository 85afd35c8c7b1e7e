"""Shares a job's blocks among processes of this machine, with no launcher."""

from __future__ import annotations

import logging
import multiprocessing
import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from medmatch.jobs.protocol import Answer, Inputs, Job

BLOCKS_AHEAD = 2  # for each worker: one to work on and one waiting, so that none idles

_job: Job[Any]  # a worker's own


def answered_by_workers(
    job: Job[Answer], blocks: Iterable[Sequence[Inputs]], workers: int
) -> Iterator[tuple[Sequence[Inputs], list[Answer]]]:
    """Yield each block with its answers, in order."""
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start, (pickle.dumps(job),))
    waiting: deque[tuple[Sequence[Inputs], Future[list[Answer]]]] = deque()
    try:
        for block in blocks:
            waiting.append((block, pool.submit(_answer, block)))
            if len(waiting) > BLOCKS_AHEAD * workers:
                first, answers = waiting.popleft()
                yield first, answers.result()
        for block, answers in waiting:
            yield block, answers.result()
    except BrokenProcessPool as error:
        raise OSError(
            "A worker was stopped, perhaps for lack of memory. Fewer --workers need less"
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start(pickled: bytes) -> None:
    from threadpoolctl import threadpool_limits

    global _job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    threading.Thread(target=_end_with_parent, daemon=True).start()
    os.environ["OMP_NUM_THREADS"] = "1"
    logging.disable()  # the parent has said what there is to say about opening the job
    _job = pickle.loads(pickled)
    logging.disable(logging.NOTSET)
    threadpool_limits(1)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _answer(block: Sequence[Inputs]) -> list[Any]:
    return _job.answer(block)
