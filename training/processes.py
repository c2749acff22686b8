"""Coordinate the processes that `torchrun` starts. Rank 0 is the leader, which alone writes the run's folder."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import torch
import torch.distributed as dist
from torch import Tensor

from sr.inference.processes import count, rank

__all__ = ["broadcast", "broadcast_tensors", "count", "is_leader", "mean", "process_group", "rank"]


def is_leader() -> bool:
    return rank() == 0


@contextmanager
def process_group(device: torch.device) -> Iterator[None]:
    """Select this process's GPU, and join the other processes if there are any."""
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


def broadcast[T](value: T) -> T:
    """Return the leader's `value` in every process."""
    values = [value]
    if count() > 1:
        dist.broadcast_object_list(values)
    return values[0]


def broadcast_tensors(tensors: Iterable[Tensor]) -> None:
    """Overwrite each tensor with the leader's."""
    if count() > 1:
        for tensor in tensors:
            dist.broadcast(tensor, 0)


def mean(value: Tensor) -> float:
    """Average a scalar over all processes."""
    if count() == 1:
        return value.item()
    total = value.clone()
    dist.all_reduce(total)
    return total.item() / count()
