"""Strings as the numbers that kernels see."""

import numpy as np

from vopgen.data import Array


class Strings:
    """One for each simulation. The empty string is 0."""

    def __init__(self) -> None:
        self.texts = [""]
        self._numbers = {"": 0}

    def number(self, text: str) -> int:
        if text not in self._numbers:
            self._numbers[text] = len(self.texts)
            self.texts.append(text)
        return self._numbers[text]

    def encode(self, texts: Array) -> Array:
        return np.fromiter((self.number(str(text)) for text in texts), np.int32, len(texts))

    def decode(self, numbers: Array) -> Array:
        texts: Array = np.array(self.texts, object)[numbers]
        return texts
