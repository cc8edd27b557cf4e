"""A label-guided fill ahead of a model, without leaking the labels of the test rows.

The labels here are random, so an honest score is near 0.5.
"""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import pdfill

rng = np.random.default_rng(0)
df = pd.DataFrame(rng.normal(size=(900, 4)), columns=["a", "b", "c", "d"])
df = df.mask(rng.random(df.shape) < 0.3).assign(outcome=rng.integers(0, 2, len(df)))

model = make_pipeline(
    make_column_transformer(("drop", ["outcome"]), remainder="passthrough"),
    RandomForestClassifier(50, random_state=0),
)

# Wrong: every row's label has shaped its fills before the rows are split.
leaky = cross_val_score(model, df.fill.covering(target="outcome"), df["outcome"]).mean()

# Right: each fold fits the imputer on its training rows, and transform never reads the target.
pipeline = make_pipeline(pdfill.CoveringImputer(target="outcome"), model)
honest = cross_val_score(pipeline, df, df["outcome"]).mean()

print(f"Filled before the split: accuracy {leaky:.2f}")
print(f"Filled in the pipeline:  accuracy {honest:.2f}")

# New rows need no target column.
print(pipeline.fit(df, df["outcome"]).predict(df.drop(columns="outcome").head()))
