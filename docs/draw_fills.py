"""Draws docs/fills.png. Run it with: python docs/draw_fills.py"""

from pathlib import Path

import numpy as np
from sklearn.datasets import load_wine

import pdfill  # noqa: F401  (registers df.fill)


def draw(path):
    wine = load_wine(as_frame=True).frame
    wine["cultivar"] = wine.pop("target").map({0: "A", 1: "B", 2: "C"})
    holed = wine.mask(np.random.default_rng(0).random(wine.shape) < 0.25)
    figure = holed.fill.auto().fill.audit().plot(["flavanoids", "proline", "cultivar"])
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    draw(Path(__file__).with_name("fills.png"))
