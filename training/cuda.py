"""What makes a step fast on CUDA: compiled blocks, and one graph in place of a thousand launches."""

from collections.abc import Callable

import torch
from torch import nn


def compile_blocks(objective: nn.Module, blocks: list[nn.Module]) -> None:
    """Block by block, so that blocks which are alike share one compilation."""
    torch.backends.cudnn.benchmark = True
    torch.compiler.reset()  # an ablation's earlier networks would use up the limit on recompilations
    if distance := vars(objective).get("distance"):
        vars(objective)["distance"] = torch.compile(distance, dynamic=False)
    for block in blocks:
        block.compile(dynamic=False)


def captured(step: Callable[[], None]) -> Callable[[], None]:
    """`step` as a CUDA graph. It is first run three times, which compiles its blocks and fills every cache."""
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return graph.replay
