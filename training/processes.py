"""The processes that `torchrun` starts for one run. Rank 0 is the leader, which alone reads and writes its folder."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import torch
import torch.distributed as dist
from torch import Tensor

from sr.inference.processes import count, rank

__all__ = ["count", "follow_leader", "joined", "leaders", "mean", "rank"]

T = TypeVar("T")


@contextmanager
def joined(device: torch.device) -> Iterator[None]:
    if device.type == "cuda":
        torch.cuda.set_device(device)
    if count() == 1:
        yield
        return
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield
    finally:
        dist.destroy_process_group()


def leaders(value: T) -> T:
    """The leader's `value`, in every process."""
    box = [value]
    if count() > 1:
        dist.broadcast_object_list(box)
    return box[0]


def follow_leader(tensors: Iterable[Tensor]) -> None:
    if count() > 1:
        for tensor in tensors:
            dist.broadcast(tensor, 0)


def mean(value: Tensor) -> float:
    if count() > 1:
        dist.all_reduce(value := value.clone())
    return value.item() / count()
