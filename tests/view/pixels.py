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
