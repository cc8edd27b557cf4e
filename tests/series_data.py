"""Generated panels and series, whose true values are known."""

import numpy as np
import pandas as pd


def walks(n_groups, n_times, seed=0):
    """Firms over years: two walks that move together about distant levels, and a sticky plan."""
    random, size = np.random.default_rng(seed), n_groups * n_times

    def walk():
        return random.normal(size=(n_groups, n_times)).cumsum(axis=1).ravel()

    def level():
        return np.repeat(random.normal(0, 30, n_groups), n_times)

    shared = walk()
    plans = np.cumsum(random.random(size) < 0.1) + np.repeat(np.arange(n_groups), n_times)
    return pd.DataFrame(
        {
            "firm": np.repeat([f"firm {n}" for n in range(n_groups)], n_times),
            "year": np.tile(np.arange(1990, 1990 + n_times), n_groups),
            "sales": 500 + level() + shared + 0.3 * walk(),
            "staff": 300 + level() + shared + 0.3 * walk(),
            "plan": np.array(["basic", "plus", "pro", "max"])[random.integers(4, size=2 * size)][
                plans
            ],
        }
    )


def sensors(n_hours=1000, seed=0, start="2024-03-01", tz=None):
    """Hourly readings with a daily cycle, on a DatetimeIndex."""
    random, hours = np.random.default_rng(seed), np.arange(n_hours)
    weather = random.normal(0, 0.3, n_hours).cumsum()
    cycle = 5 * np.sin(2 * np.pi * hours / 24)
    readings = {
        "temp": 15 + weather + cycle + random.normal(0, 0.1, n_hours),
        "humid": 160 - 2 * weather - cycle + random.normal(0, 0.3, n_hours).cumsum(),
    }
    return pd.DataFrame(readings, pd.date_range(start, periods=n_hours, freq="h", tz=tz))


def scattered(frame, labels, rate=0.2, seed=1):
    random = np.random.default_rng(seed)
    return frame.assign(**{c: frame[c].mask(random.random(len(frame)) < rate) for c in labels})


def outages(frame, length, every):
    """Every column lacks `length` rows out of each `every`."""
    is_out = (np.arange(len(frame)) - every // 2) % every < length
    return frame.mask(np.tile(is_out[:, None], frame.shape[1]))


def rmse(truth, gapped, filled):
    return float(np.sqrt(np.mean((filled - truth)[gapped.isna()].to_numpy(float) ** 2)))


def interpolated(frame, label, by="firm"):
    return frame.groupby(by)[label].transform(lambda s: s.interpolate(limit_direction="both"))
