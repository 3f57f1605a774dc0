import numpy as np
import pytest
from matplotlib.colors import to_rgb
from PIL import Image

from abm import scene as look
from abm.visualization import animation


def pixels_of(colour, image):
    return (np.abs(np.asarray(image.convert("RGB")) / 255 - to_rgb(colour)).max(axis=-1) < 0.06).sum()


def test_a_gif_shows_each_moment_as_it_was(abm_command, monkeypatch):
    monkeypatch.setattr(animation, "FRAMES", 5)
    wall = [f"--close=22,{y}@19000" for y in range(7, 16)]
    assert abm_command("render", "ants", "--seed", 1, "--ticks", 20_000, *wall, "--out", "a.gif").status == 0
    with Image.open("a.gif") as film:
        assert film.n_frames == 5
        trail, walls = pixels_of(look.ORANGE, film), pixels_of(look.DARK_GREY, film)
        film.seek(4)
        assert pixels_of(look.ORANGE, film) > trail + 500
        assert pixels_of(look.DARK_GREY, film) > walls + 500


def test_a_gif_of_no_ticks_has_one_frame(abm_command):
    assert abm_command("render", "adhoc", "--ticks", 0, "--out", "a.gif").status == 0
    with Image.open("a.gif") as film:
        assert film.n_frames == 1


@pytest.mark.parametrize("log_time", [False, True])
def test_frames_run_from_start_to_end_without_repeats(log_time):
    assert animation.frame_ticks(3, log_time) == [0, 1, 2, 3]
    ticks = animation.frame_ticks(10**6, log_time)
    assert (len(ticks), ticks[0], ticks[-1]) == (animation.FRAMES, 0, 10**6)
