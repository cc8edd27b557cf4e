"""Estimate a treatment's effect from a trial with gaps, and get the text for a methods section."""

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

import pdfill  # noqa: F401

random = np.random.default_rng(0)
n_patients = 600
trial = pd.DataFrame(
    {
        "arm": random.choice(["placebo", "treated"], n_patients),
        "age": random.integers(40, 80, n_patients),
        "stage": random.choice(["I", "II", "III"], n_patients, p=[0.5, 0.3, 0.2]),
        "baseline": random.normal(150, 12, n_patients).round(),
    }
)
effects = 4 * (trial["stage"] == "III") - 6 * (trial["arm"] == "treated") + 0.1 * trial["age"]
trial["pressure"] = (
    40 + 0.7 * trial["baseline"] + effects + random.normal(0, 8, n_patients)
).round()
# The baseline was more often lost where the later pressure was high.
trial["baseline"] = trial["baseline"].mask(
    random.random(n_patients) < trial["pressure"].rank(pct=True) * 0.6
)
trial["stage"] = trial["stage"].mask(random.random(n_patients) < 0.15)

profile = trial.fill.profile()
print(f"Little's test: p = {profile.mcar['p_value']:.2g}", profile.drivers, sep="\n", end="\n\n")


def model(frame: pd.DataFrame) -> object:
    return smf.ols("pressure ~ arm + baseline + stage + age", frame).fit()


imputations = trial.fill.multiple()
print(imputations.pool(model)[["estimate", "ci_low", "ci_high", "fmi"]].round(2), end="\n\n")
print(f"Does the stage matter? p = {imputations.test(model, 'stage')['p_value']:.2g}\n")
guessed = model(trial.fill.auto()).params["baseline"]
print(f"The baseline's true slope is 0.70. One best guess for each gap would give {guessed:.2f}.")
print("\n" + imputations.audit().describe())
