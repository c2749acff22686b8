"""What every network says of itself. The defaults suit a plain convolutional one."""

from collections.abc import Hashable
from typing import Any

from torch import Tensor, nn

from sr.imaging.pixels import to_cells


class Network(nn.Module):
    """From RGB (N, 3, H, W) in [0, 1] to the same, `scale` times as large."""

    align = 1  # a tile starts on a multiple of this
    context = 16  # how many input pixels around a tile change its result
    maps: tuple[int, int] | None = None  # its modules, and the hallucination maps of each
    branches: tuple[str, ...] = ()
    early_stop: int | None = None  # the `stop` of a call that is faster and a little softer
    changes_chroma = True

    def __init__(self, settings: Any) -> None:
        """`settings` is a frozen dataclass with a `scale`, which a checkpoint stores."""
        super().__init__()
        self.settings = settings
        self.scale: int = settings.scale

    @property
    def switches(self) -> dict[str, frozenset[Hashable]]:
        """The parts that can be switched off, by the word that users give, as the `off` of a call takes them."""
        return {branch: frozenset({branch}) for branch in self.branches}

    def cells(self, image: Tensor, **arguments: Any) -> Tensor:
        """The result as cells (N, H, W, scale, scale, 3), for a network that has them sooner than a picture."""
        return to_cells(self(image, **arguments), self.scale)
