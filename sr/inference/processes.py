"""The processes that `torchrun` starts for one command. Without it there is one."""

import os
from collections.abc import Sequence
from datetime import timedelta

import torch.distributed as dist


def count() -> int:
    """Return how many processes share the work."""
    # Clusters set WORLD_SIZE for purposes of their own, so it counts only under `torchrun`.
    return int(os.environ["WORLD_SIZE"]) if "TORCHELASTIC_RUN_ID" in os.environ else 1


def rank() -> int:
    """Return this process's number, from 0."""
    return int(os.environ["RANK"]) if count() > 1 else 0


def own_share[T](work: Sequence[T]) -> Sequence[T]:
    """Pick the items that this process is to do."""
    return work[rank() :: count()]


def gather[T](own: list[T]) -> list[T]:
    """Wait for all processes, and join their lists. `torchrun` would kill the rest if one failed and left early."""
    if count() == 1:
        return own
    dist.init_process_group("gloo", timeout=timedelta(days=7))
    shares: list[list[T]] = [[] for _ in range(count())]
    dist.all_gather_object(shares, own)
    dist.destroy_process_group()
    return [item for share in shares for item in share]
