"""The part of a picture that is looked at closely."""

from dataclasses import dataclass

from sr.errors import check_range
from sr.files import Picture
from sr.files.pixels import Size
from sr.inference.description import Box


@dataclass(frozen=True)
class Region:
    """A square around a point, which is given in fractions of the picture's width and height."""

    x: float
    y: float
    side: int
    step: int = 1  # its edges lie on multiples of this, so that it is a crop of the shrunk picture too

    def __post_init__(self) -> None:
        check_range("x", self.x, 0, 1)
        check_range("y", self.y, 0, 1)

    def box(self, size: Size) -> Box:
        """Place the region within a picture of `size`, and move or cut it to fit."""
        left, width = self._span(self.x, size[0])
        top, height = self._span(self.y, size[1])
        return Box(left, top, width, height)

    def _span(self, centre: float, length: int) -> tuple[int, int]:
        side = min(self.side, length)
        start = min(max(0, round(centre * length - side / 2)), length - side)
        return start - start % self.step, side - side % self.step


def crop_picture(picture: Picture, box: Box) -> Picture:
    """Cut a box out of the first frame, and keep the picture's colours."""
    return picture.with_frames([picture.frames[0][box.slices].copy()])


def box_around(x: int, y: int, side: int, size: Size) -> Box:
    """Return the square of this side around a pixel, moved or cut to lie within a picture of `size`."""
    width, height = min(side, size[0]), min(side, size[1])
    left = min(max(0, x - width // 2), size[0] - width)
    top = min(max(0, y - height // 2), size[1] - height)
    return Box(left, top, width, height)
