"""The page, in a real browser."""

import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.view.pixels import BLUE, GREEN, MAGENTA, RED, YELLOW, centre, where
from vopgen import formats
from vopgen.data import GeometryData
from vopgen.types import Owner


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--enable-unsafe-swiftshader"])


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
    assert events == [Path("page.html").resolve().as_uri()]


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

    page.click("#play")
    page.wait_for_function("() => document.getElementById('timeline').value != 0")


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
