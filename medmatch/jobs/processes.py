"""The processes of `accelerate launch`, or just this one."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class ProcessGroup:
    """`device` is the kind that each process of a launch is to use."""

    size: int = 1
    rank: int = 0
    device: str | None = None

    @classmethod
    def of_launch(cls) -> ProcessGroup:
        if int(os.environ.get("WORLD_SIZE", 1)) == 1:
            return cls()
        import torch
        from accelerate import PartialState

        state = PartialState(cpu=not torch.cuda.is_available())
        return cls(state.num_processes, state.process_index, state.device.type)

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    def gather(self, item: Item) -> list[Item]:
        """Return each process's item, in the order of their ranks."""
        if self.size == 1:
            return [item]
        from accelerate.utils import gather_object

        return gather_object([item])

    def map(self, work: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item]) -> list[Result]:
        """Deal the items out like cards, and return all their results in order, to every process."""
        share = items[self.rank :: self.size]
        shares = self.gather(work(share) if share else [])
        return [shares[number % self.size][number // self.size] for number in range(len(items))]
