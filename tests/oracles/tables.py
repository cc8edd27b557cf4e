"""Random tables, each as a frame for pdfill and as a sheet for the oracles."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .common import Sheet

SHAPES = {
    "numeric": ["numeric"] * 5,
    "mixed": ["numeric", "nominal", "integer", "ordinal", "numeric", "constant"],
    "categorical": ["nominal", "ordinal", "nominal", "nominal", "ordinal"],
    "duplicated": ["numeric", "integer", "nominal", "numeric"],
}
TARGETS = {
    "none": [],
    "class": ["nominal"],
    "numeric": ["numeric"],
    "gappy": ["nominal"],
    "several": ["nominal", "numeric"],
}


def _column(kind, signal):
    if kind == "constant":
        return np.full(len(signal), 2.5)
    if kind == "numeric":
        return signal * 7.3 + 100
    if kind == "integer":
        return np.rint(signal * 6)
    return np.digitize(signal, np.quantile(signal, [0.2, 0.55, 0.8])).astype(float)


def as_rows(values):
    return [[None if np.isnan(cell) else cell for cell in row] for row in values.tolist()]


@dataclass
class Case:
    fitted: np.ndarray
    new: np.ndarray
    kinds: list
    n_labels: int

    @classmethod
    def draw(cls, seed, n_rows, shape, target, rate=0.2, n_new=25):
        random, size = np.random.default_rng(seed), n_rows + n_new
        kinds, n_features = SHAPES[shape] + TARGETS[target], len(SHAPES[shape])
        hidden = random.normal(size=(size, 2))
        signals = hidden @ random.normal(size=(2, len(kinds)))
        signals += random.normal(size=signals.shape) * random.uniform(0.05, 0.6, len(kinds))
        values = np.column_stack([_column(*pair) for pair in zip(kinds, signals.T, strict=True)])
        if shape == "duplicated":
            values[:, :n_features] = values[random.integers(size // 4, size=size), :n_features]
            values[::2] = values[random.integers(size // 4, size=size)[::2]]
        gaps = random.random(values.shape) < rate
        gaps[:, n_features:] &= target in ("gappy", "several")
        gaps[[3, -3], :n_features] = True  # rows with a label at most
        gaps[:2] = False
        values[gaps] = np.nan
        kinds = ["numeric" if kind == "constant" else kind for kind in kinds]
        return cls(values[:n_rows], values[n_rows:], kinds, len(TARGETS[target]))

    @property
    def names(self):
        return [f"c{column}" for column in range(len(self.kinds))]

    @property
    def n_features(self):
        return len(self.kinds) - self.n_labels

    @property
    def options(self):
        return {
            "target": self.names[self.n_features :] or None,
            "subset": self.names[: self.n_features],
            "kinds": dict(zip(self.names, self.kinds, strict=True)),
            "rules": False,
            "fallback": "keep",
            "search": "exact",
        }

    @property
    def sheet(self):
        """Without the rows that have nothing observed."""
        rows = as_rows(self.fitted[~np.isnan(self.fitted).all(1)])
        return Sheet(rows, self.kinds, self.n_labels)

    def frame(self, values):
        frame = pd.DataFrame(values, columns=self.names)
        for name, kind in zip(self.names, self.kinds, strict=True):
            if kind in ("nominal", "ordinal"):
                codes = frame[name].fillna(-1).astype(int)
                frame[name] = pd.Categorical.from_codes(codes, list("wxyz"), kind == "ordinal")
        return frame

    def values(self, frame):
        columns = [
            column.cat.codes.where(column.notna()) if column.dtype == "category" else column
            for _, column in frame.items()
        ]
        return np.column_stack(columns).astype(float)
