"""A nightly job: load a fitted imputer, fill batches under a schema, and alert on their audits."""

import logging
import pickle
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pandera.pandas as pa

import pdfill

log = logging.getLogger("orders")

MAX_ERROR = 0.7  # where a mean or mode fill scores 1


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
    imputer = pdfill.AutoImputer(schema=Orders, ignore="order_id").fit(extract(2000, 1000))
    model_path.write_bytes(pickle.dumps(imputer))


def fill_batch(imputer, batch, output_path):
    """Fill and write one batch. Returns its audit, and the reasons to raise an alert."""
    # pdfill warns if a batch has clearly more gaps or unfamiliar values than the fit had.
    with warnings.catch_warnings(record=True, action="always", category=pdfill.FillWarning) as seen:
        orders = batch.fill.using(imputer)
    orders.to_csv(output_path, index=False)
    audit = orders.fill.audit()
    log.debug("audit %s", audit.to_json())  # counts and parameters, and no cell's value
    errors = audit.summary["error"]  # measured on this batch's own observed cells
    alerts = [f"Fills of {k!r} have error {e:.2f}." for k, e in errors[errors > MAX_ERROR].items()]
    return audit, [str(warning.message) for warning in seen] + alerts


def nightly(model_path, folder):
    imputer = pickle.loads(model_path.read_bytes())  # load only files that you trust
    in_grams = extract(400, 6000).eval("kg = kg * 1000")  # a source has changed its unit
    audits = []
    for name, batch in {"north": extract(400, 5000), "south": in_grams}.items():
        audit, alerts = fill_batch(imputer, batch, folder / f"{name}.csv")
        audits.append(audit)
        for alert in alerts:
            log.warning("%s: %s", name, alert)
    print(pdfill.Audit.concat(audits).summary.drop(columns="reason").to_string())


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO)
    with tempfile.TemporaryDirectory() as folder:
        train(Path(folder, "imputer.pkl"))
        nightly(Path(folder, "imputer.pkl"), Path(folder))
