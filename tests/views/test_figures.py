import numpy as np
import pytest

from sr.views.flow import flow_colours
from sr.views.frequencies import mosaic_figure
from sr.views.maps import Colouring, maps_figure


@pytest.mark.parametrize(
    ("offset", "colour"),
    [
        ((0, 0), (255, 255, 255)),
        ((1, 0), (255, 0, 0)),
        ((0, 1), (255, 229, 0)),
        ((-1, 0), (0, 209, 255)),
        ((0, -1), (88, 0, 255)),
        ((0.5, 0), (255, 127, 127)),
        ((2, 0), (191, 0, 0)),
    ],
)
def test_the_middlebury_colours_of_known_directions(offset, colour):
    assert flow_colours(np.reshape(offset, (2, 1, 1)), 1)[0, 0].tolist() == pytest.approx(colour, abs=1)


def cell_colour(figure, column, row, columns, rows):
    """At the place that the page takes for that cell."""
    box, (height, width, _) = figure.grid, figure.pixels.shape
    y, x = box.y + (row + 0.5) / rows * box.height, box.x + (column + 0.5) / columns * box.width
    return figure.pixels[int(y * height), int(x * width)].tolist()


def test_maps_lie_by_module_and_output_on_one_scale_or_their_own():
    offsets = np.zeros((8, 2, 2, 16, 16), np.float32)
    offsets[2, 1, 0], offsets[5, 0, 0] = 1, 0.5
    shared, own = (maps_figure(offsets, Colouring(centred=False, shared=shared)) for shared in (True, False))
    assert cell_colour(shared, 2, 1, 8, 2) == cell_colour(own, 5, 0, 8, 2) == [255, 0, 0]
    assert cell_colour(shared, 5, 0, 8, 2) == [255, 128, 128]
    assert cell_colour(maps_figure(offsets, Colouring()), 2, 1, 8, 2) == [255, 255, 255]


def test_the_mosaic_has_u_down_and_v_across():
    stripes = 128 + 50 * np.cos(np.pi * 6 * (np.arange(32) + 0.5) / 32)
    figure = mosaic_figure("stripes", np.broadcast_to(stripes.round()[:, None], (32, 32, 3)).astype(np.uint8))
    red, _, blue = cell_colour(figure, 6, 0, 32, 32)
    assert red > 2 * blue and min(cell_colour(figure, 0, 6, 32, 32)) > 240
