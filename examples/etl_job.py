"""A nightly job: load a fitted imputer, fill a batch under a schema, and log the audit."""

import logging
import pickle
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pandera.pandas as pa

import pdfill

log = logging.getLogger("orders")


class Orders(pa.DataFrameModel):
    order_id: int = pa.Field(unique=True)
    items: int = pa.Field(ge=1)
    kg: float = pa.Field(gt=0)
    carrier: str = pa.Field(isin=["post", "freight"])
    discount: float = pa.Field(nullable=True)  # a gap here means "none", and stays


def extract(n_rows, first_id):
    """Stands for a query. Gaps have made `items` a column of floats."""
    rng = np.random.default_rng(first_id)
    items = rng.integers(1, 30, n_rows)
    kg = items * rng.uniform(0.8, 1.2, n_rows)
    orders = pd.DataFrame(
        {"items": items, "kg": kg, "carrier": np.where(kg > 15, "freight", "post")}
    )
    return orders.mask(rng.random(orders.shape) < 0.1).assign(
        order_id=first_id + np.arange(n_rows),
        discount=np.where(rng.random(n_rows) < 0.3, 0.05, np.nan),
    )


def train(model_path):
    imputer = pdfill.KNNImputer(schema=Orders, ignore="order_id").fit(extract(2000, 1000))
    model_path.write_bytes(pickle.dumps(imputer))


def nightly(model_path, output_path):
    imputer = pickle.loads(model_path.read_bytes())  # load only files that you trust
    orders = extract(300, 5000).fill.using(imputer)
    audit = orders.fill.audit()
    log.info("audit %s", audit.to_json())  # counts and parameters, and no cell's value
    if audit.summary["fallback"].sum() > 0.01 * orders.size:
        raise SystemExit("Too many rows had nothing to go by.")
    orders.to_csv(output_path, index=False)
    print(audit.summary)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO)
    with tempfile.TemporaryDirectory() as folder:
        train(Path(folder, "imputer.pkl"))
        nightly(Path(folder, "imputer.pkl"), Path(folder, "orders.csv"))
