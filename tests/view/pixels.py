"""Finding things in pictures by their colour."""

import numpy as np

RED, GREEN, BLUE, YELLOW, MAGENTA = (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 0.92, 0.35), (1, 0, 1)


def where(picture, colour):
    """The (x, y) of the pixels that have this colour, in any but the deepest shade."""
    pixels = np.asarray(picture.convert("RGB"), float)
    brightest = pixels.max(axis=2, keepdims=True)
    is_alike = np.abs(pixels / np.maximum(brightest, 1) - colour).max(axis=2) < 0.1
    return np.argwhere(is_alike & (brightest[..., 0] > 90))[:, ::-1]


def centre(picture, colour):
    found = where(picture, colour)
    assert len(found) > 20, f"nothing has the colour {colour}"
    return found.mean(axis=0)


def check_copies(picture):
    """Those of the fixture `copies`, seen from the front."""
    red, green, blue = (np.ptp(where(picture, colour), axis=0) + 1 for colour in (RED, GREEN, BLUE))
    unit = red[1]
    np.testing.assert_allclose([red, green, blue], np.array([[2, 1], [1, 2], [0.5, 0.5]]) * unit, atol=3)
    offsets = [centre(picture, colour) - centre(picture, BLUE) for colour in (RED, GREEN)]
    np.testing.assert_allclose(offsets, np.array([[2, 0], [0, -2]]) * unit, atol=3)


def check_veiled(picture):
    """The fixture `veiled`, seen from the front: half of the green shows through the red, and nowhere less."""
    assert len(where(picture, GREEN)) > 1000
    assert not len(where(picture, BLUE)) and not len(where(picture, RED))
    red, green, _ = np.asarray(picture.convert("RGB"), float).transpose(2, 0, 1)
    assert np.count_nonzero(red > 0.4 * green + 30) > 50
    assert (red < 1.3 * green + 5).all()
