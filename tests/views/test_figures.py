import warnings
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import numpy as np
import pytest
from pypdf import PdfReader

from sr.analysis.inspection import MapSet
from sr.analysis.sample import Result, Sample
from sr.inference.description import Box, Description, InputDescription
from sr.views.compare import crops_figure
from sr.views.drawing import draw
from sr.views.figure import model_colour
from sr.views.frequencies import mosaic_image, rings_plot
from sr.views.maps import Colouring, map_figure, maps_figure
from sr.views.wheel import shift_colours


def map_set(offsets):
    return MapSet(offsets, (), Description("mine", 4))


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
    assert shift_colours(np.reshape(offset, (2, 1, 1)), 1)[0, 0].tolist() == pytest.approx(colour, abs=1)


def test_maps_lie_by_module_and_output_on_one_scale_or_their_own():
    offsets = np.zeros((8, 2, 2, 16, 16), np.float32)
    offsets[2, 1, 0], offsets[5, 0, 0] = 1, 0.5

    def colour(colouring, module, output):
        (image,) = (
            i for i in maps_figure(map_set(offsets), colouring).images if i.pick == {"module": module, "map": output}
        )
        return image.pixels[8, 8].tolist()

    assert colour(Colouring(centred=False), 2, 1) == colour(Colouring(centred=False, shared=False), 5, 0) == [255, 0, 0]
    assert colour(Colouring(centred=False), 5, 0) == [255, 128, 128]
    assert colour(Colouring(), 2, 1) == [255, 255, 255]


def test_the_mosaic_has_u_down_and_v_across():
    stripes = 128 + 50 * np.cos(np.pi * 6 * (np.arange(32) + 0.5) / 32)
    image = mosaic_image("stripes", np.broadcast_to(stripes.round()[:, None], (32, 32, 3)).astype(np.uint8))
    assert image.values[0, 6] == pytest.approx(50 * 32 / 2**0.5, rel=0.01) and abs(image.values[6, 0]) < 1


def test_a_model_keeps_its_colour_whatever_stands_beside_it():
    alone, second = (
        rings_plot(dict.fromkeys(names, np.zeros(32)), "", "").lines[-1] for names in (["mine"], ["photo", "mine"])
    )
    assert alone.colour == second.colour != model_colour("photo")


@pytest.mark.parametrize("colouring", [Colouring(), Colouring(centred=False), Colouring(gain=4)])
def test_a_maps_colours_arrows_and_readout_show_one_field_with_the_median_beside_it(colouring):
    offsets = np.random.default_rng(0).normal(0, 0.1, (1, 1, 2, 32, 32)) + np.reshape([1, 0], (2, 1, 1))
    figure = map_figure(Sample(np.zeros((32, 32, 3), np.uint8), 4), map_set(offsets), 0, 0, colouring)
    colours, arrows = figure.images
    assert "(+1.0, +0.0)" in figure.caption
    assert np.median(colours.values[..., 0]) == pytest.approx(0 if colouring.centred else 1, abs=0.02)
    for x, y, dx, dy in arrows.arrows:
        shift, colour = colours.values[int(y), int(x)], colours.pixels[int(y), int(x)]
        assert np.arctan2(dy, dx) == pytest.approx(np.arctan2(shift[1], shift[0]))
        hue = shift_colours(np.reshape([dx, dy], (2, 1, 1)), np.hypot(dx, dy))[0, 0]
        assert colour[hue.argmax()] == colour.max() and colour[hue.argmin()] == colour.min()


@pytest.fixture
def figure(low, photo):
    sample = Sample(low, 4, photo, InputDescription("写真.png"))
    return crops_figure(sample, {"$mine_1$": Result(photo[::-1], Description("$mine_1$", 4))}, [Box(8, 16, 24, 20)])


def test_a_pdf_has_real_text_and_every_pixel(figure, photo):
    (page,) = PdfReader(BytesIO(draw(figure, "pdf"))).pages
    assert all(words in page.extract_text() for words in ("$mine_1$", "Truth", ".png: taken as it is"))
    assert any(np.array_equal(found.image.convert("RGB"), photo[35:15:-1, 8:32]) for found in page.images)


@pytest.mark.filterwarnings("error")
def test_pdfs_drawn_at_once_have_no_type_3_fonts_and_leave_the_warnings_as_they_were(figure):
    before = list(warnings.filters)
    with ThreadPoolExecutor(3) as pool:
        files = list(pool.map(draw, [figure] * 6, ["pdf"] * 6))
    assert not any(b"/Type3" in file for file in files) and warnings.filters == before
