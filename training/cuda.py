"""Make a training step fast on CUDA, with compiled blocks and one graph in place of a thousand kernel launches."""

from collections.abc import Callable

import torch
from torch import nn

WARM_UP_RUNS = 3


def compile_blocks(loss_module: nn.Module, blocks: list[nn.Module]) -> None:
    """Compile the loss's distance and each block by itself, so that blocks which are alike share one compilation."""
    torch.backends.cudnn.benchmark = True
    torch.compiler.reset()  # an ablation's earlier networks would use up the limit on recompilations
    distance = getattr(loss_module, "distance", None)
    if distance is not None:
        loss_module.distance = torch.compile(distance, dynamic=False)  # type: ignore[assignment]
    for block in blocks:
        block.compile(dynamic=False)


def capture_graph(step: Callable[[], None]) -> Callable[[], None]:
    """Capture `step` as a CUDA graph, and return a function that replays it.

    The step is first run a few times, which compiles its blocks and fills every cache.
    """
    side_stream = torch.cuda.Stream()
    side_stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side_stream):
        for _ in range(WARM_UP_RUNS):
            step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return graph.replay
