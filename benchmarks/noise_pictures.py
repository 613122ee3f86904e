"""Draws each kind of noise over eight units square: python -m benchmarks.noise_pictures [FILE]."""

import sys

import numpy as np
from PIL import Image, ImageDraw

from tests.vex.running import run

SIDE, COLUMNS, CAPTION = 200, 4, 18
KINDS = {
    "noise": "float(noise(@P))",
    "xnoise": "float(xnoise(@P))",
    "snoise": "float(snoise(@P))",
    "anoise": "float(anoise(@P))",
    "onoise, turbulence 5": "float(onoise(@P, 5, 0.5, 1))",
    "anoise, turbulence 5": "float(anoise(@P, 5, 0.5, 1))",
    "wnoise, F1": "f1",
    "curlnoise": "curlnoise(@P)",
}


def main():
    places = np.float32(np.mgrid[-4 : 4 : SIDE * 1j, -4 : 4 : SIDE * 1j, 0.3:0.4].reshape(3, -1).T)
    code = "".join(f"v@kind{number} = {text};" for number, text in enumerate(KINDS.values()))
    found = run(f"int seed; float f1, f2; wnoise(@P, seed, f1, f2); {code}", {"P": places})
    sheet = Image.new("RGB", (SIDE * COLUMNS, (SIDE + CAPTION) * len(KINDS) // COLUMNS), "white")
    for number, name in enumerate(KINDS):
        values = found[f"kind{number}"].reshape(SIDE, SIDE, 3)
        left, top = number % COLUMNS * SIDE, number // COLUMNS * (SIDE + CAPTION)
        sheet.paste(Image.fromarray(np.uint8((values - values.min()) / np.ptp(values) * 255)), (left, top + CAPTION))
        ImageDraw.Draw(sheet).text((left + 4, top + 3), name, fill="black")
    sheet.save(sys.argv[1] if len(sys.argv) > 1 else "docs/images/noise.png", optimize=True)


if __name__ == "__main__":
    main()
