"""Fill outages in the hourly readings of three stations, and then each new day as it comes."""

import numpy as np
import pandas as pd

import pdfill

random = np.random.default_rng(0)
hours = pd.date_range("2024-05-01", periods=24 * 40, freq="h", tz="Europe/Berlin")
weather = random.normal(0, 0.4, len(hours)).cumsum() - 5 * np.cos(2 * np.pi * hours.hour / 24)


def station(name: str, mean: float) -> pd.DataFrame:
    temp = mean + weather + random.normal(0, 0.1, len(hours)).cumsum()
    humidity = (110 - 2 * temp + random.normal(0, 1.5, len(hours))).round().to_numpy().clip(0, 100)
    return pd.DataFrame({"station": name, "time": hours, "temp": temp, "humidity": humidity})


truth = pd.concat(map(station, ["coast", "city", "hill"], [16, 19, 12]), ignore_index=True)
truth["temp"] = truth["temp"].round(1)
readings = truth.copy()
for start in random.integers(len(truth), size=60):
    readings.loc[start : start + random.integers(8), ["temp", "humidity"]] = np.nan

# No arguments are needed. Naming the keys also lets new rows inform one another, as below.
filled = readings.fill.auto()
print(filled.fill.audit(), end="\n\n")

by_line = readings.groupby("station")["temp"].transform(pd.Series.interpolate)
for name, temps in (("interpolate", by_line), ("pdfill", filled["temp"])):
    errors = (temps - truth["temp"])[readings["temp"].isna()]
    print(f"{name}: off by {errors.abs().mean():.2f} degrees on average")

# A live feed has only the past to go by, and should not cover up a long outage.
imputer = pdfill.AutoImputer(by="station", order="time", direction="past", limit="4h")
is_last_week = readings["time"] >= hours[-24 * 7]
last_week = imputer.fit(readings[~is_last_week]).transform(readings[is_last_week])
print("\n", last_week.fill.audit().summary.loc[["temp"], ["missing", "filled", "left", "reason"]])
