"""The part of a picture that is looked at closely."""

from dataclasses import dataclass

from sr.errors import check_range
from sr.files import Picture
from sr.files.pixels import Size


@dataclass(frozen=True)
class Region:
    """A square around a point, which is given in fractions of the picture's width and height."""

    x: float
    y: float
    side: int
    step: int = 1  # its corner lies on a multiple of this, so that it shrinks as the whole picture does

    def __post_init__(self) -> None:
        check_range("x", self.x, 0, 1)
        check_range("y", self.y, 0, 1)

    def box(self, size: Size) -> tuple[int, int, int, int]:
        """Left, top, width and height, moved and cut to lie within a picture of `size`."""
        width, height = (min(self.side, length) for length in size)
        left = min(max(0, round(self.x * size[0] - width / 2)), size[0] - width)
        top = min(max(0, round(self.y * size[1] - height / 2)), size[1] - height)
        return left - left % self.step, top - top % self.step, width, height

    def of(self, picture: Picture, scale: float = 1) -> Picture:
        """The region of the first frame; or the same place in an enlargement by `scale`."""
        box = self.box((round(picture.size[0] / scale), round(picture.size[1] / scale)))
        left, top, width, height = (round(edge * scale) for edge in box)
        return picture.with_frames([picture.frames[0][top : top + height, left : left + width].copy()])
