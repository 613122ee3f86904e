"""The page, in a real browser."""

import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.view.pixels import BLUE, GREEN, MAGENTA, RED, YELLOW, centre, check_copies, check_veiled, where
from vopgen import formats
from vopgen.data import GeometryData
from vopgen.types import Owner


@pytest.fixture
def opened(browser, cli):
    """View something as a page. It must raise no error, and ask for nothing but itself."""
    page, events = browser.new_page(viewport={"width": 640, "height": 400}, offline=True), []
    page.on("pageerror", lambda error: events.append(str(error)))
    page.on("console", lambda message: message.type == "error" and events.append(message.text))
    page.on("request", lambda request: events.append(request.url))

    def open_page(*arguments):
        cli("view", *arguments, "--orbit", "0,0", "-o", "page.html")
        page.goto(Path("page.html").resolve().as_uri())
        page.locator("#frame:not(:empty)").wait_for()
        return page

    yield open_page
    page.close()
    assert set(events) == {Path("page.html").resolve().as_uri()}


def seen(page):
    return Image.open(io.BytesIO(page.locator("canvas").screenshot(style="header, #legend { display: none }")))


def test_timeline_orbit_and_colour(opened, balls):
    page = opened(balls)
    last = seen(page)
    assert centre(last, RED)[0] > centre(last, GREEN)[0] + 50
    assert centre(last, RED)[1] > centre(last, GREEN)[1] + 100

    page.locator("#timeline").fill("0")
    page.get_by_text("frame 1").wait_for()
    first = seen(page)
    assert centre(first, RED)[0] < centre(first, GREEN)[0] - 50

    page.mouse.move(200, 200)
    page.mouse.down()
    page.mouse.move(290, 200)  # a quarter turn, which swings the front ball to the right
    page.mouse.up()
    assert centre(seen(page), BLUE)[0] > centre(first, BLUE)[0] + 40
    page.keyboard.press("h")

    page.locator("#colour").select_option("heat")
    page.locator("#legend").wait_for()
    assert (page.inner_text("#low"), page.inner_text("#high")) == ("0", "10")
    heat = seen(page)
    np.testing.assert_allclose(centre(heat, YELLOW), centre(first, GREEN), atol=3)
    np.testing.assert_allclose(centre(heat, MAGENTA), centre(first, BLUE), atol=3)

    page.focus("#colour")  # as it is after a choice
    page.keyboard.press("ArrowRight")
    page.get_by_text("frame 2").wait_for()
    assert page.input_value("#colour") == "heat"
    page.keyboard.press("Space")
    page.get_by_text("frame 3").wait_for()
    page.locator("#timeline").fill("0")  # scrubbing takes over from playback
    assert page.inner_text("#play") == "Play"
    page.wait_for_timeout(150)
    assert page.inner_text("#frame") == "frame 1"


def test_the_picture_outlasts_zooming_out_a_lost_context_and_back(opened, balls):
    page = opened(balls)
    before = seen(page)
    page.mouse.move(300, 200)
    page.mouse.wheel(0, 50_000)
    page.wait_for_timeout(100)
    assert 0 < len(where(seen(page), GREEN)) < len(where(before, GREEN)) / 20
    page.keyboard.press("h")

    page.evaluate("window.gl = document.querySelector('canvas').getContext('webgl2')")
    page.evaluate("(window.fault = gl.getExtension('WEBGL_lose_context')).loseContext()")
    page.get_by_text("taken its graphics away").wait_for()
    page.evaluate("fault.restoreContext()")
    page.get_by_text("3 points").wait_for()
    np.testing.assert_allclose(centre(seen(page), RED), centre(before, RED), atol=1)

    page.locator("#timeline").fill("0")
    page.locator("#colour").select_option("heat")
    page.goto("about:blank")
    page.go_back()
    page.locator("#frame:not(:empty)").wait_for()
    assert page.inner_text("#frame") == f"frame {int(page.input_value('#timeline')) + 1}"
    assert page.locator("#legend").is_visible() == (page.input_value("#colour") == "heat")


def test_a_narrow_range_has_a_legend_of_its_own(opened):
    np.savez("a.npz", P=np.eye(3, dtype=np.float32), far=np.array([1000.1, 1000.2, 1000.4], np.float32))
    page = opened("a.npz", "--color", "far")
    assert (page.inner_text("#low"), page.inner_text("#high")) == ("1000.1", "1000.4")


def test_without_webgl_it_says_so(browser, cli, balls):
    cli("view", balls, "-o", "page.html")
    with browser.new_page() as page:
        page.add_init_script("HTMLCanvasElement.prototype.getContext = () => null")
        page.goto(Path("page.html").resolve().as_uri())
        assert page.inner_text("#status").startswith("This browser has no WebGL 2")


def test_a_polygon_hides_the_point_behind_it(opened):
    Path("a.obj").write_text("v -1 -1 1 1 0 0\nv 1 -1 1 1 0 0\nv 0 1 1 1 0 0\nv 0 0 0 0 1 0\nv 1 1 0 0 0 1\nf 1 2 3\n")
    page = opened("a.obj")
    picture = seen(page)
    assert "2 points · 1 triangles" in page.inner_text("#status")
    assert len(where(picture, RED)) > 10000
    assert len(where(picture, BLUE)) > 0 == len(where(picture, GREEN))


def test_names_stay_text(opened):
    attribute, title = "</script><!--<b>é{{ 7 * 7 }}", "R&amp;D 'take' {{ 2 }}"
    formats.write(f"{title}.geo", GeometryData({Owner.POINT: {attribute: np.arange(3, dtype=np.float32)}}))
    page = opened(f"{title}.geo", "--color", attribute)
    assert page.title() == page.inner_text("h1") == title
    assert page.input_value("#colour") == attribute
    assert not page.locator("b").count()


def test_a_long_clip_is_thinned_and_says_so(cli, monkeypatch):
    monkeypatch.setattr("vopgen.view.page._MOST_SPRITES", 5000)
    np.savez("many.npz", P=np.random.default_rng(0).random((50_000, 3), np.float32))
    np.savez("one.npz", P=np.zeros((1, 3), np.float32))
    assert "one point in 10" in cli("view", "many.npz", "-o", "many.html")
    cli("view", "one.npz")
    assert 5000 * 6 < Path("many.html").stat().st_size - Path("outputs/one.html").stat().st_size < 10_000 * 6
    assert "Permission is hereby granted" in Path("many.html").read_text(encoding="utf-8")


def test_packed_copies_share_one_shape(opened, copies):
    page = opened(copies)
    plain = seen(page)
    check_copies(plain)
    assert page.get_by_text("48,000 triangles").is_visible()
    page.locator("#colour").select_option("heat")
    page.locator("#legend").wait_for()
    np.testing.assert_allclose(centre(seen(page), YELLOW), centre(plain, GREEN), atol=2)


def test_alpha_lets_what_is_behind_show(opened, veiled):
    check_veiled(seen(opened(veiled)))
