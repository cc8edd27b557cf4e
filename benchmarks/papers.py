"""Each paper's experiment, on its own tables and by its own measures.

python benchmarks/papers.py FOLDER [--papers covering grey]
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from peers import is_category
from scipy.spatial.distance import cdist
from scoring import Task, encoded, markdown, read_task
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import pdfill
from pdfill.methods.prefills import PREFILLS

Results = Iterator[tuple[str, pd.DataFrame]]


def as_published(task: Task) -> dict:
    return task.options() | {"rules": False}


def features(task: Task) -> list[str]:
    return [label for label in task.frame if label not in task.targets]


def as_numbers(task: Task) -> Task:
    """With every feature a float, for the papers that compute with codes."""
    return replace(task, frame=task.frame.astype(dict.fromkeys(features(task), float)))


def means(records: list[dict], by: str | list[str]) -> pd.DataFrame:
    return pd.DataFrame(records).groupby(by, sort=False).mean(numeric_only=True)


class PrefillAlone(pdfill.CoveringImputer):
    def fit_model(self, table, context):
        return PREFILLS[self.prefill](table, context)


def covering(folder: Path) -> Results:
    names = ["balance_scale", "breast_cancer_coimbra", "banknote", "glass", "haberman", "lenses"]
    records = []
    for name in [*names, "lymphography", "wine"]:
        task = as_numbers(read_task(folder, name))
        truth = task.frame[features(task)].to_numpy()
        for rate, seed, prefill in product((0.05, 0.2), range(5), PREFILLS):
            masked = task.masked(rate, seed=seed)
            hidden = masked[features(task)].isna().to_numpy()
            options = as_published(task) | {"prefill": prefill, "random_state": seed}
            record = {"table": name, "prefill": prefill}
            for label, imputer in {
                "pre-fill alone": PrefillAlone(**options),
                "1 covering": pdfill.CoveringImputer(n_coverings=1, **options),
                "10 coverings": pdfill.CoveringImputer(**options),
            }.items():
                wrong = imputer.fit_transform(masked)[features(task)].to_numpy() - truth
                record[label] = np.sqrt(np.mean(wrong[hidden] ** 2)) / truth.std()
            records.append(record)
    errors = means(records, ["table", "prefill"])
    ratios = errors.iloc[:, 1:].div(errors["pre-fill alone"], axis=0)
    wins = (ratios < 1).groupby("prefill").sum().add_prefix("tables improved by ")
    yield "NRMSE", means(records, "prefill").join(wins)
    by_table = ratios["1 covering"].unstack(sort=False)
    yield "NRMSE after one covering, over that of the pre-fill", by_table


def completed_by_class(task: Task, frame: pd.DataFrame) -> pd.DataFrame:
    """The gaps that are left take their class's mean or mode, or else the table's."""
    frame, classes = frame.copy(), frame[task.targets[0]]
    for label in frame.columns[frame.isna().any()]:
        column = frame[label]
        values = column.cat.codes.where(column.notna()) if is_category(column) else column
        typical = (lambda c: c.mode().min()) if is_category(column) else pd.Series.mean
        by_class = values.groupby(classes, observed=True).transform(typical)
        values = values.fillna(by_class).fillna(typical(values))
        if is_category(column):
            values = pd.Categorical.from_codes(values.astype(int), dtype=column.dtype)
        frame[label] = values
    return frame


def rough_set_tasks(folder: Path) -> Iterator[Task]:
    names = ["lymphography", "spect", "balance_scale", "acute_inflammations", "cmc"]
    for name in [*names, "statlog_heart", "bupa", "zoo", "german_credit", "abalone"]:
        task = read_task(folder, name)
        if name == "bupa":
            task.targets = ["selector"]
        if name == "abalone":
            task.frame["rings"] = task.frame["rings"].astype("category")
            for label in task.frame.select_dtypes(float):
                task.frame[label] = pd.Categorical(
                    pd.qcut(task.frame[label], 10, labels=False), ordered=True
                )
        yield task


def rough_set_imputer(task: Task, algorithm: str, fallback: str) -> pdfill.RoughSetImputer:
    options = as_published(task)
    # A fill counts as right only if it equals the hidden value, so whole numbers are rounded.
    options["kinds"] = {
        label: "integer" if (task.frame[label] % 1 == 0).all() else "numeric"
        for label in options["kinds"]
    }
    return pdfill.RoughSetImputer(algorithm=algorithm, fallback=fallback, **options)


def svm_accuracy(task: Task, train: pd.DataFrame, test: pd.DataFrame) -> float:
    def design(frame: pd.DataFrame) -> np.ndarray:
        frame = frame[features(task)]
        ranks = {k: c.cat.codes for k, c in frame.items() if is_category(c) and c.cat.ordered}
        return pd.get_dummies(frame.assign(**ranks)).to_numpy(float)

    known, asked = (frame[task.targets[0]].cat.codes for frame in (train, test))
    svm = make_pipeline(StandardScaler(), SVC()).fit(design(train), known)
    return svm.score(design(test), asked)


def rough_set(folder: Path) -> Results:
    algorithms, fills, accuracies = ("rshismia", "roustida"), [], []
    for task in rough_set_tasks(folder):
        truth = encoded(task.frame)
        nominal = np.array([is_category(c) and not c.cat.ordered for _, c in task.frame.items()])
        for rate, seed in product((0.1, 0.2, 0.3), range(3)):
            masked = task.masked(rate, seed=seed)
            hidden, record = np.isnan(encoded(masked)), {"table": task.name}
            for algorithm in algorithms:
                filled = rough_set_imputer(task, algorithm, "keep").fit_transform(masked)
                found = encoded(filled)[hidden]
                right, unfilled = np.sum(found == truth[hidden]), np.isnan(found).sum()
                answered = len(found) - unfilled
                record[f"recall {algorithm}"] = right / (right + unfilled)
                record[f"precision {algorithm}"] = right / answered if answered else np.nan
                wrong = encoded(completed_by_class(task, filled)) - truth
                wrong = np.where(nominal[:, None], wrong != 0, wrong / np.ptp(truth, 1)[:, None])
                record[f"NRMSE {algorithm}"] = np.sqrt(np.mean(wrong[hidden] ** 2))
            fills.append(record)
        accuracies += classifier_records(task, task.masked(0.3), algorithms)
    order = [f"{m} {a}" for m, a in product(("recall", "precision", "NRMSE"), algorithms)]
    for title, records, columns in (("Fills", fills, order), ("SVM accuracy", accuracies, None)):
        table = means(records, "table").reindex(columns=columns)
        table.loc["mean"] = table.mean()
        yield title, table


def classifier_records(task: Task, masked: pd.DataFrame, algorithms: tuple[str, ...]) -> list[dict]:
    def by_class(algorithm: str, frame: pd.DataFrame) -> pd.DataFrame:
        filled = rough_set_imputer(task, algorithm, "keep").fit_transform(frame)
        return completed_by_class(task, filled)

    records, leaked = [], {algorithm: by_class(algorithm, masked) for algorithm in algorithms}
    for train, test in KFold(5, shuffle=True, random_state=0).split(masked):
        splits = {"no gaps": (task.frame.iloc[train], task.frame.iloc[test])}
        for algorithm, filled in leaked.items():
            splits[f"paper's way, {algorithm}"] = filled.iloc[train], filled.iloc[test]
        train, test = masked.iloc[train], masked.iloc[test]
        for algorithm in algorithms:
            imputer = rough_set_imputer(task, algorithm, "simple").fit(train)
            splits[f"no leak, {algorithm}"] = by_class(algorithm, train), imputer.transform(test)
        blind = pdfill.KNNImputer(**as_published(task) | {"target": None, "ignore": task.targets})
        splits["no labels, knn"] = blind.fit_transform(train), blind.transform(test)
        scores = {label: svm_accuracy(task, *split) for label, split in splits.items()}
        records.append({"table": task.name} | scores)
    return records


def recognised(task: Task, frame: pd.DataFrame) -> np.ndarray:
    """Whether each row's nearest other row, on unit scale, has its class."""
    points = frame[features(task)] / np.ptp(task.frame[features(task)].to_numpy(), 0)
    distances = cdist(points, points).round(12)
    np.fill_diagonal(distances, np.inf)
    labels = frame[task.targets[0]].to_numpy()
    return labels[distances.argmin(1)] == labels


def grey(folder: Path) -> Results:
    importances, records = {}, []
    for name in ("tae", "hayes_roth", "iris"):
        task = as_numbers(read_task(folder, name))
        options = as_published(task)
        blind = options | {"target": None, "ignore": task.targets}
        weights = task.frame.fill.grey(**options).fill.audit().details["importance"]
        importances[name] = dict(enumerate(weights.values(), 1))
        for rate, seed in product((0.05, 0.1, 0.15, 0.2), range(10)):
            masked = task.masked(rate, seed=seed)
            complete = masked.notna().all(axis=1).to_numpy()
            after = recognised(task, masked.fill.grey(**options))
            record = {
                "table": f"{name} {rate:.0%}",
                "no gaps": recognised(task, task.frame).mean(),
                "I1": recognised(task, masked[complete]).mean(),
                "I2": after.mean(),
                "I3": after[complete].mean(),
            }
            for label, filled in {
                "dependency": masked.fill.grey(importance="dependency", **options),
                "mutual_info": masked.fill.grey(importance="mutual_info", **options),
                "no labels": masked.fill.grey(**blind),
                "knn": masked.fill.knn(n_neighbors=6, **blind),
                "mode": masked.fillna(masked.mode().iloc[0]),
            }.items():
                record[f"I2 {label}"] = recognised(task, filled).mean()
            records.append(record)
    yield "Importance by column", pd.DataFrame(importances).T.rename_axis("table")
    yield "Recognition rates", means(records, "table")


def kmeans_maxdist(folder: Path) -> Results:
    task, records = read_task(folder, "student"), []
    settings = [("separation", h) for h in (0.5, 0.6, 0.7, 0.8, 0.9, 1.0)]
    settings += [("n_clusters", k) for k in (2, 4, 8, 16, 32)]
    for column, rate, seed in product(("dalc", "walc"), (0.1, 0.3, 0.5), range(5)):
        truth = task.frame[column]
        shown = task.masked(rate, seed=seed)[column]
        fills = {
            "rounded mean": (round(shown.astype(float).mean()), np.nan),
            "mode": (shown.mode()[0], np.nan),
        }
        for parameter, value in settings:
            filled = task.frame.assign(**{column: shown}).fill.kmeans_maxdist(
                subset=column, rules=False, **{parameter: value}
            )
            n_clusters = filled.fill.audit().details["n_clusters"]
            fills[f"{parameter}={value}"] = filled[column], n_clusters
        for label, (filled, n_clusters) in fills.items():
            right = (truth == filled)[shown.isna()].mean()
            records.append({"fill": label, "clusters": n_clusters, f"{column} {rate:.0%}": right})
    yield "Share of right fills", means(records, "fill")


def nearest_mean(row: np.ndarray, donors: np.ndarray, column: int) -> float:
    """Over the 10 nearest donors that have `column` and all that the row has, or NaN."""
    known = ~np.isnan(row)
    squares = ((donors[:, known] - row[known]) ** 2).sum(1)
    able = np.flatnonzero(~np.isnan(squares + donors[:, column]))
    nearest = able[np.argsort(squares[able], kind="stable")[:10]]
    return donors[nearest, column].mean() if len(nearest) else np.nan


def plain_knn(values: np.ndarray) -> np.ndarray:
    """Only complete rows donate."""
    filled, complete = values.copy(), values[~np.isnan(values).any(1)]
    for row, column in np.argwhere(np.isnan(values)):
        filled[row, column] = nearest_mean(values[row], complete, column)
    return filled


def local_knn(values: np.ndarray) -> np.ndarray:
    """Rows with the most gaps go first, and in each the columns with the fewest."""
    filled, gaps = values.copy(), np.isnan(values)
    by_row, by_column = gaps.sum(1), gaps.sum(0)
    for row, column in sorted(
        np.argwhere(gaps), key=lambda c: (-by_row[c[0]], c[0], by_column[c[1]])
    ):
        filled[row, column] = nearest_mean(filled[row], filled, column)
    return filled


def dcor_order(folder: Path) -> Results:
    records = []
    for name in ("breast_cancer_coimbra", "concrete_slump", "real_estate", "yacht"):
        task = read_task(folder, name)
        frame = task.frame.astype(float)
        task.frame = (frame - frame.min()) / (frame.max() - frame.min())
        for rate, seed in product((0.1, 0.2, 0.3), range(10)):
            masked = task.masked(rate, seed=seed)
            values = masked.to_numpy()
            hidden = np.isnan(values)
            fills = {
                label: np.where(np.isnan(filled), np.nanmean(values, 0), filled)
                for label, filled in (("KNN", plain_knn(values)), ("local KNN", local_knn(values)))
            }
            for threshold in (0.0, 0.2, 0.4, 0.6, 0.8, 1.0):
                filled = masked.fill.dcor_order(threshold=threshold, **as_published(task))
                fills[str(threshold)] = filled.to_numpy()
            truth = task.frame.to_numpy()
            errors = {k: 100 * np.mean((f - truth)[hidden] ** 2) for k, f in fills.items()}
            records.append({"table": f"{name} {rate:.0%}"} | errors)
    yield "100 x MSE on unit scale, by threshold", means(records, "table")


PAPERS = {
    paper.__name__: paper for paper in (covering, rough_set, grey, kmeans_maxdist, dcor_order)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds tables.json and the tables that it lists")
    parser.add_argument("--papers", nargs="+", choices=PAPERS, default=list(PAPERS))
    arguments = parser.parse_args()
    if not (arguments.folder / "tables.json").is_file():
        parser.error(f"{arguments.folder} holds no tables.json")
    for paper in arguments.papers:
        for title, table in PAPERS[paper](arguments.folder):
            print(f"## {paper}: {title}\n\n{markdown(table)}", flush=True)


if __name__ == "__main__":
    main()
