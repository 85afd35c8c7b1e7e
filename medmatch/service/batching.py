"""Lets requests that wait for a job share its next call, which is much quicker than one call each."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from concurrent.futures import Executor
from itertools import chain, islice
from typing import Any, NamedTuple

from medmatch.files.records import Record
from medmatch.jobs.protocol import Inputs, Job


class Waiting(NamedTuple):
    inputs: Sequence[Inputs]
    results: asyncio.Future[list[Record]]


class Batcher:
    """
    Args:
        thread: Where the job runs, so that the server goes on answering and refusing meanwhile.
    """

    def __init__(self, job: Job[Any], thread: Executor) -> None:
        self.job = job
        self._thread = thread
        self._waiting: list[Waiting] = []
        self._work: asyncio.Task[None] | None = None

    async def __call__(self, inputs: Sequence[Inputs]) -> list[Record]:
        waiting = Waiting(inputs, asyncio.get_running_loop().create_future())
        self._waiting.append(waiting)
        if self._work is None or self._work.done():
            self._work = asyncio.create_task(self._until_none_waits())
        return await asyncio.shield(waiting.results)

    async def _until_none_waits(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting, []
            await self._answer(batch)

    async def _answer(self, batch: list[Waiting]) -> None:
        """If a shared call fails, each request is tried alone, so that only the one at fault fails."""
        inputs = list(chain.from_iterable(waiting.inputs for waiting in batch))
        try:
            results = iter(await asyncio.wrap_future(self._thread.submit(self._results, inputs)))
        except Exception as error:
            if len(batch) == 1:
                batch[0].results.set_exception(error)
            else:
                for waiting in batch:
                    await self._answer([waiting])
            return
        for waiting in batch:
            waiting.results.set_result(list(islice(results, len(waiting.inputs))))

    def _results(self, inputs: Sequence[Inputs]) -> list[Record]:
        return [self.job.result(answer) for answer in self.job.answer(inputs)]
