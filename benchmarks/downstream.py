"""Whether filling helps a classifier: cross-validated AUC on public tables with real gaps.

python benchmarks/downstream.py
"""

import pandas as pd
from scoring import markdown
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sweep import read_table

import pdfill

# Each table's outcome, and the columns that are names or repeat another.
TABLES = {
    "modeldata/credit_data": ("Status", []),
    "Stat2Data/Titanic": ("Survived", ["Name", "SexCode"]),
    "carData/TitanicSurvival": ("survived", []),
    "MASS/Pima.tr2": ("type", []),
    "carData/Chile": ("sex", []),
}
FILLS = {
    "no fill": lambda: "passthrough",
    "simple": lambda: pdfill.SimpleImputer(),
    "simple, indicators": lambda: pdfill.SimpleImputer(add_indicator=True),
    "auto": lambda: pdfill.AutoImputer(),
    "auto, indicators": lambda: pdfill.AutoImputer(add_indicator=True),
}


def boosted_trees():
    return HistGradientBoostingClassifier(learning_rate=0.05, max_leaf_nodes=8, random_state=0)


def logistic():
    levels = OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_include="category")
    encoder = make_column_transformer(levels, remainder=StandardScaler())
    return make_pipeline(encoder, LogisticRegression(max_iter=1000))


def main() -> None:
    folds, scores = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0), {}
    for name, (outcome, unused) in TABLES.items():
        frame = read_table(name).drop(columns=unused)
        y = frame.pop(outcome)
        frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
        for model in (boosted_trees, logistic):
            row = scores[f"{name}, {model.__name__.replace('_', ' ')}"] = {}
            for label, fill in FILLS.items():
                if label != "no fill" or model is boosted_trees:  # only the trees take NaN
                    pipeline = make_pipeline(fill(), model())
                    auc = cross_val_score(pipeline, frame, y, cv=folds, scoring="roc_auc")
                    row[label] = auc.mean()
    print(markdown(pd.DataFrame.from_dict(scores, "index")))


if __name__ == "__main__":
    main()
