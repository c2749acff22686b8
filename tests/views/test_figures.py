from io import BytesIO

import numpy as np
import pytest
from pypdf import PdfReader

from sr.views.compare import crops_figure
from sr.views.drawing import drawn
from sr.views.figure import colour_of
from sr.views.flow import flow_colours
from sr.views.frequencies import gains_plot, mosaic_figure
from sr.views.maps import Colouring, map_figure, maps_figure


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


def test_maps_lie_by_module_and_output_on_one_scale_or_their_own():
    offsets = np.zeros((8, 2, 2, 16, 16), np.float32)
    offsets[2, 1, 0], offsets[5, 0, 0] = 1, 0.5

    def colour(colouring, module, output):
        (image,) = (i for i in maps_figure(offsets, colouring).images if i.pick == {"module": module, "map": output})
        return image.pixels[8, 8].tolist()

    assert colour(Colouring(centred=False), 2, 1) == colour(Colouring(centred=False, shared=False), 5, 0) == [255, 0, 0]
    assert colour(Colouring(centred=False), 5, 0) == [255, 128, 128]
    assert colour(Colouring(), 2, 1) == [255, 255, 255]


def test_arrows_are_the_whole_shift_whatever_the_colouring():
    offsets = np.random.default_rng(0).normal(0, 0.1, (1, 1, 2, 16, 16)) + np.reshape([1, 0], (2, 1, 1))
    plain, loud = (
        map_figure(np.zeros((16, 16, 3)), offsets, 0, 0, colouring).images[1].arrows
        for colouring in (Colouring(centred=False), Colouring(gain=8))
    )
    assert np.array_equal(plain, loud) and (plain[:, 2] > 0).all()


def test_the_mosaic_has_u_down_and_v_across():
    stripes = 128 + 50 * np.cos(np.pi * 6 * (np.arange(32) + 0.5) / 32)
    (image,) = mosaic_figure("stripes", np.broadcast_to(stripes.round()[:, None], (32, 32, 3)).astype(np.uint8)).images
    assert image.values[0, 6] == pytest.approx(50 * 32 / 2**0.5, rel=0.01) and abs(image.values[6, 0]) < 1


def test_a_model_keeps_its_colour_whatever_stands_beside_it():
    alone, second = (
        gains_plot(dict.fromkeys(names, np.zeros(32))).lines[-1] for names in (["mine"], ["photo", "mine"])
    )
    assert alone.colour == second.colour != colour_of("photo")


def test_a_pdf_has_real_text_and_every_pixel(photo):
    figure = crops_figure({"$mine_1$": photo[::-1]}, photo, [(8, 16, 24, 20)])
    (page,) = PdfReader(BytesIO(drawn(figure, "pdf", "a.png: no damage"))).pages
    assert all(words in page.extract_text() for words in ("$mine_1$", "Truth", "a.png: no damage"))
    assert any(np.array_equal(found.image.convert("RGB"), photo[35:15:-1, 8:32]) for found in page.images)
