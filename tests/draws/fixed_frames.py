"""Five frames that stand for imputations. They use no random generator, so they never change."""

import numpy as np
import pandas as pd


def noise(n_rows, salt):
    """Numbers from -1 to 1, by a quadratic congruence."""
    steps = np.arange(n_rows) + 7 * salt
    return (steps**2 * (2 * salt + 31) + steps * 577) % 1009 / 504 - 1


def fixed_frames(n_rows=80):
    x, z = noise(n_rows, 1), noise(n_rows, 2)
    frame = pd.DataFrame({"x": x, "z": z, "g": np.array(list("abc"))[np.arange(n_rows) % 3]})
    frame["y"] = 1 + x + 0.3 * z + 0.4 * (frame["g"] == "b") + noise(n_rows, 3)
    frame["event"] = (x + 1.5 * noise(n_rows, 4) > -0.2).astype(int)
    frame["days"] = np.exp(2 - 0.7 * x + noise(n_rows, 5))
    is_gap = np.arange(n_rows) % 5 == 0
    return [frame.assign(x=x + 0.5 * is_gap * noise(n_rows, 10 + number)) for number in range(5)]
