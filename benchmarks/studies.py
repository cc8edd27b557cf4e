"""Populations to sample from, the gaps that each sample gets, and what is estimated on it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd
from estimands import Analysis
from scipy.optimize import brentq
from scipy.special import expit
from sweep import read_table

N_ROWS = 500
POPULATION_ROWS = 1_000_000  # that a generated study's true values are computed on
MISSING_SHARE = 0.3

Source = Callable[[int, np.random.Generator], pd.DataFrame]


@dataclass(frozen=True)
class Study:
    source: Source
    gaps: dict[str, str]  # each column with gaps, and the complete one that they depend on
    analysis: Analysis
    keys: tuple[str, ...] = ()  # the group, and any order

    @cached_property
    def truth(self) -> pd.Series:
        return self.analysis(self.source(POPULATION_ROWS, np.random.default_rng(0)))["estimate"]

    def sample(self, number: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        """One complete sample, and the same with its gaps."""
        random = np.random.default_rng([1, number])
        complete = self.source(N_ROWS, random)
        gapped = complete.copy()
        for label, driver in self.gaps.items():
            is_lost = random.random(len(complete)) < _chances(complete[driver])
            if self.keys and (complete.groupby(self.keys[0])[label].nunique() == 1).all():
                # A group's fact is lost in all its rows.
                is_lost = pd.Series(is_lost).groupby(complete[self.keys[0]]).transform("first")
            gapped[label] = complete[label].mask(is_lost)
        return complete, gapped


def _chances(driver: pd.Series) -> np.ndarray:
    """Chances that rise with the driver's rank: its log odds by one for a standard deviation."""
    ranks = driver.cat.codes.rank() if driver.dtype == "category" else driver.rank()
    scores = ((ranks - ranks.mean()) / ranks.std()).to_numpy()
    shift = brentq(lambda shift: expit(shift + scores).mean() - MISSING_SHARE, -10, 10)
    return expit(shift + scores)


def _normals(n_rows: int, random: np.random.Generator) -> pd.DataFrame:
    """Four standard normal columns that correlate at 0.3, and some noise."""
    values = 0.7**0.5 * random.normal(size=(n_rows, 4)) + 0.3**0.5 * random.normal(size=(n_rows, 1))
    return pd.DataFrame(values, columns=list("xzwv")).assign(y=random.normal(size=n_rows))


def generated(outcome: Callable[[pd.DataFrame], pd.Series]) -> Source:
    """Normal columns, and an outcome of them. In that function, `y` is noise."""
    return lambda n_rows, random: _normals(n_rows, random).assign(y=outcome)


def logistic(n_rows: int, random: np.random.Generator) -> pd.DataFrame:
    d = _normals(n_rows, random)
    treated = random.random(n_rows) < expit(d.v)
    event = random.random(n_rows) < expit(-0.5 + 0.8 * d.x - 0.5 * d.z + 0.7 * treated)
    return d.assign(v=pd.Categorical(np.where(treated, "yes", "no")), y=1.0 * event)


def clustered(n_rows: int, random: np.random.Generator) -> pd.DataFrame:
    """Sites of ten rows. Each has an intercept, and a fact of its own."""
    d, site = _normals(n_rows, random), np.arange(n_rows) // 10
    of_x, of_y, of_fact = random.normal(size=(3, n_rows // 10))[:, site]
    d = d.assign(site=site, x=0.8 * d.x + 0.6 * of_x, fact=0.5 * of_x + of_fact)
    return d.assign(y=0.5 * d.x + 0.3 * d.z + 0.4 * d.fact + 0.7 * of_y + d.y)


def panel(n_rows: int, random: np.random.Generator) -> pd.DataFrame:
    """Units at five times. The columns have a level for each unit, and drift about it."""
    n_units = n_rows // 5
    drifts = random.normal(size=(5, 3, n_units))
    for time in range(1, 5):
        drifts[time] = 0.7 * drifts[time - 1] + 0.51**0.5 * drifts[time]
    x, z, noise = (drifts + 0.7 * random.normal(size=(3, n_units))).transpose(1, 2, 0)
    unit, time = np.divmod(np.arange(n_rows), 5)
    d = pd.DataFrame({"unit": unit, "time": time, "x": x.ravel(), "z": z.ravel()})
    d["x"] += 0.4 * d.z
    return d.assign(y=0.5 * d.x + 0.3 * d.z + 0.2 * d.time + noise.ravel())


@cache
def _population(name: str, labels: tuple[str, ...]) -> pd.DataFrame:
    frame = read_table(name)[list(labels)].dropna()
    frame.columns = frame.columns.str.replace(".", "_")
    return frame.astype(dict.fromkeys(frame.select_dtypes(exclude=float), "category"))


def real(name: str, labels: str, keep: str = "index == index") -> Source:
    """Rows of a public table, drawn without replacement."""

    def source(n_rows: int, random: np.random.Generator) -> pd.DataFrame:
        rows = _population(name, tuple(labels.split())).query(keep)
        return rows.sample(min(n_rows, len(rows)), random_state=random).reset_index(drop=True)

    return source


def _of_x_and_z(terms: Callable[[pd.DataFrame], dict], **options) -> Analysis:
    return Analysis(lambda d: d.y, terms, ("x", "z"), {"x": 1.28}, **options)


STUDIES = {
    "linear": Study(
        generated(lambda d: 0.5 * d.x + 0.5 * d.z + 0.3 * d.w + d.y),
        {"x": "y", "z": "w"},
        _of_x_and_z(lambda d: {"x": d.x, "z": d.z, "w": d.w}),
    ),
    "interaction": Study(
        generated(lambda d: 0.5 * d.x + 0.5 * d.z + 0.5 * d.x * d.z + d.y),
        {"x": "y", "z": "w"},
        _of_x_and_z(lambda d: {"x": d.x, "z": d.z, "x z": d.x * d.z}),
    ),
    "quadratic": Study(
        generated(lambda d: 0.5 * d.x + 0.5 * d.x**2 + 0.3 * d.z + d.y),
        {"x": "y", "z": "w"},
        _of_x_and_z(lambda d: {"x": d.x, "x x": d.x**2, "z": d.z}),
    ),
    "logistic": Study(
        logistic,
        {"x": "y", "z": "w", "v": "w"},
        _of_x_and_z(lambda d: {"x": d.x, "z": d.z, "v": d.v == "yes"}, is_logistic=True),
    ),
    "diamonds": Study(
        real("ggplot2/diamonds", "carat cut color depth table price x", "x > 0"),
        {"carat": "x", "price": "table", "cut": "depth"},
        Analysis(
            lambda d: np.log(d.price),
            lambda d: {
                "log carat": np.log(d.carat),
                "ideal": d.cut == "Ideal",
                "colour": d.color.cat.codes,
            },
            ("carat", "price"),
            {"carat": 1.51, "price": 9821},
        ),
    ),
    "wages": Study(
        real("AER/CPS1988", "wage education experience ethnicity smsa region parttime"),
        {"wage": "education", "experience": "education", "parttime": "smsa"},
        Analysis(
            lambda d: np.log(d.wage),
            lambda d: {
                "education": d.education,
                "experience": d.experience,
                "experience squared": d.experience**2,
                "part time": d.parttime == "yes",
            },
            ("wage", "experience"),
            {"wage": 1068},
        ),
    ),
    "mortality": Study(
        real("survival/flchain", "age sex sample.yr kappa lambda futime death"),
        {"kappa": "age", "lambda": "death", "sex": "age"},
        Analysis(
            lambda d: d.death,
            lambda d: {
                "age": d.age,
                "male": d.sex == "M",
                "log chains": np.log(d.kappa + d["lambda"]),
            },
            ("kappa", "lambda"),
            {"kappa": 2.25},
            is_logistic=True,
        ),
    ),
    "savings": Study(
        real("wooldridge/k401ksubs", "e401k inc marr male age fsize nettfa pira"),
        {"inc": "age", "nettfa": "e401k", "pira": "age"},
        Analysis(
            lambda d: np.arcsinh(d.nettfa),
            lambda d: {"log income": np.log(d.inc), "age": d.age, "plan": d.e401k, "ira": d.pira},
            ("inc", "pira"),
            {"inc": 70, "nettfa": 60},
        ),
    ),
    "clustered": Study(
        clustered,
        {"x": "z", "y": "w", "fact": "v"},
        Analysis(
            lambda d: d.y,
            lambda d: {
                "x": d.x,
                "z": d.z,
                "fact": d.fact,
                "site's mean x": d.groupby("site").x.transform("mean"),
            },
            ("x", "y", "fact"),
            cluster="site",
        ),
        ("site",),
    ),
    "panel": Study(
        panel,
        {"x": "z", "y": "time"},
        Analysis(
            lambda d: d.y,
            lambda d: {"x": d.x, "z": d.z, "time": d.time, "last y": d.groupby("unit").y.shift()},
            ("x", "y"),
            {"y": 2.5},
            cluster="unit",
        ),
        ("unit", "time"),
    ),
}
