"""The studies that the draws' settings were chosen on. None is among the published ones."""

import numpy as np
import pandas as pd
from estimands import Analysis
from scipy.special import expit
from studies import Study, generated, real


def skewed(n_rows: int, random: np.random.Generator) -> pd.DataFrame:
    """A lognormal predictor, a treatment that changes its slope, and noise that grows with it."""
    w, noise, more = random.normal(size=(3, n_rows))
    x, treated = np.exp(0.3 * w + 0.6 * more), 1.0 * (random.random(n_rows) < expit(w))
    y = 0.4 * x + treated * (0.5 * x - 0.3) + 0.3 * w + (0.6 + 0.2 * x) * noise
    return pd.DataFrame({"x": x, "treated": treated, "w": w, "y": y})


def many_columns(n_rows: int, random: np.random.Generator) -> pd.DataFrame:
    """Thirty columns, of which few matter."""
    values = random.normal(size=(n_rows, 30)) + 0.5 * random.normal(size=(n_rows, 1))
    d = pd.DataFrame(values).add_prefix("c")
    return d.assign(y=0.3 * (d.c0 + d.c1) - 0.2 * d.c2 * d.c0 + random.normal(size=n_rows))


def visits(n_rows: int, random: np.random.Generator) -> pd.DataFrame:
    """Patients at ten visits, with slopes of their own and a state that persists."""
    n_patients = n_rows // 10
    patient, visit = np.divmod(np.arange(n_rows), 10)
    level, slope, frailty = random.normal(size=(3, n_patients))[:, patient]
    arm, walk = patient % 2, random.normal(size=(n_patients, 10)).cumsum(axis=1).ravel()
    ill = 1.0 * (frailty + 0.5 * walk > 0.5)
    y = level + (0.1 * slope - 0.15 * arm) * visit + 0.6 * ill + 0.6 * random.normal(size=n_rows)
    return pd.DataFrame({"patient": patient, "visit": visit, "arm": arm, "ill": ill, "y": y})


TUNING = {
    "skewed": Study(
        skewed,
        {"x": "y", "treated": "w"},
        Analysis(
            lambda d: d.y,
            lambda d: {"x": d.x, "treated": d.treated, "both": d.x * d.treated, "w": d.w},
            ("x", "treated"),
            {"x": 2.3},
        ),
    ),
    "bends": Study(
        generated(lambda d: 0.3 * d.x - 0.25 * d.x**2 + 0.3 * d.z * d.w + 0.2 * d.z + d.y),
        {"x": "v", "z": "v", "y": "w"},
        Analysis(
            lambda d: d.y,
            lambda d: {"x": d.x, "x x": d.x**2, "z": d.z, "w": d.w, "z w": d.z * d.w},
            ("x", "y"),
            {"y": 1.2},
        ),
    ),
    "strong bends": Study(
        generated(lambda d: 0.2 * d.x - 0.7 * d.x**2 + 0.6 * d.z * d.v + 0.4 * d.v + d.y),
        {"x": "y", "z": "y", "v": "w"},
        Analysis(
            lambda d: d.y,
            lambda d: {"x": d.x, "x x": d.x**2, "z": d.z, "v": d.v, "z v": d.z * d.v},
            ("x", "z"),
            {"x": 1},
        ),
    ),
    "uneven bend": Study(
        generated(lambda d: 0.4 * d.x - 0.4 * d.x**2 + 0.3 * d.z + d.y * np.exp(0.3 * (d.z - d.x))),
        {"x": "z", "y": "z", "v": "w"},
        Analysis(lambda d: d.y, lambda d: {"x": d.x, "x x": d.x**2, "z": d.z}, ("x", "y")),
    ),
    "many columns": Study(
        many_columns,
        {"c0": "y", "c1": "c5", "c3": "c6"},
        Analysis(
            lambda d: d.y,
            lambda d: {"c0": d.c0, "c1": d.c1, "c2": d.c2, "c3": d.c3, "c0 c2": d.c0 * d.c2},
            ("c0", "c1"),
        ),
    ),
    "weather": Study(
        real(
            "nycflights13/weather",
            "origin month hour temp dewp humid wind_speed visib",
            "wind_speed < 99",
        ),
        {"temp": "dewp", "humid": "hour", "visib": "month"},
        Analysis(
            lambda d: d.dewp,
            lambda d: {"temp": d.temp, "log humid": np.log(d.humid), "visib": d.visib},
            ("temp", "humid", "visib"),
            {"humid": 89},
        ),
    ),
    "pupils": Study(
        real("openintro/yrbss", "age gender race height weight physically_active_7d"),
        {"weight": "age", "height": "physically_active_7d", "race": "age"},
        Analysis(
            lambda d: d.weight,
            lambda d: {
                "height": d.height,
                "male": d.gender == "male",
                "age": d.age,
                "white": d.race == "White",
            },
            ("weight", "height"),
            {"weight": 90},
        ),
    ),
    "computers": Study(
        real("Ecdat/Computers", "price speed hd ram screen cd premium trend"),
        {"hd": "price", "ram": "trend", "cd": "price"},
        Analysis(
            lambda d: np.log(d.price),
            lambda d: {
                "hd": np.log(d.hd),
                "ram": np.log(d.ram),
                "speed": d.speed,
                "cd": d.cd == "yes",
                "trend": d.trend,
            },
            ("hd", "ram"),
            {"hd": 850},
        ),
    ),
    "insurance": Study(
        real("AER/HealthInsurance", "health age gender insurance married selfemp family education"),
        {"education": "insurance", "selfemp": "age", "family": "married"},
        Analysis(
            lambda d: d.insurance == "yes",
            lambda d: {
                "age": d.age,
                "self-employed": d.selfemp == "yes",
                "family": d.family,
                "degree": d.education.isin(["bachelor", "master", "phd"]),
            },
            ("family",),
            {"family": 4},
            is_logistic=True,
        ),
    ),
    "doctors": Study(
        real("AER/NMES1988", "visits hospital health chronic age gender school income insurance"),
        {"visits": "chronic", "hospital": "age", "income": "school"},
        Analysis(
            lambda d: np.log1p(d.visits),
            lambda d: {
                "hospital": d.hospital,
                "chronic": d.chronic,
                "income": np.arcsinh(d.income),
            },
            ("visits", "hospital", "income"),
            {"visits": 12, "hospital": 0},
        ),
    ),
    "visits": Study(
        visits,
        {"y": "visit", "ill": "arm"},
        Analysis(
            lambda d: d.y,
            lambda d: {
                "visit": d.visit,
                "arm": d.arm,
                "both": d.visit * d.arm,
                "ill": d.ill,
                "was ill": d.groupby("patient").ill.shift(),
            },
            ("y", "ill"),
            cluster="patient",
        ),
        ("patient", "visit"),
    ),
}
