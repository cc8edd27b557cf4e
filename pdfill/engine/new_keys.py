"""Guesses one value, during the fit, for each key whose value is missing in all its rows.

An aircraft that a join did not match is an example. `transform` fills each row on its own, so
without this the aircraft's rows could get different models.
"""

import numpy as np

from ..arrays import Array, scattered
from ..columns.encoder import TableEncoder
from ..model import Mode, Model
from ..rules.guesses import Guesses
from ..rules.repair import repair
from ..rules.rulebook import Rulebook
from .taming import Taming

MAX_ROWS = 50_000


def settle_new_keys(
    encoder: TableEncoder, book: Rulebook, values: Array, model: Model, *, are_draws: bool
) -> Rulebook:
    """The rules, with a guess for each such key among the fitted `values`."""
    has_new_key = np.zeros(values.shape[1], bool)
    for rule in book.keys.values():
        gaps = np.flatnonzero(np.isnan(values[rule.value]))
        if rule.value < encoder.n_features and len(gaps):
            has_new_key[gaps] |= rule.has_new_key({rule.key: values[rule.key, gaps]})
    chosen = np.flatnonzero(has_new_key)
    if not len(chosen):
        return book
    known = values.take(chosen[scattered(len(chosen), MAX_ROWS)], axis=1)
    known[encoder.n_features : len(encoder.used)] = np.nan  # the targets must not inform new rows
    new_rows = encoder.rows(Taming.of(encoder).apply(known))
    predicted = model.predict(new_rows, Mode.NEW_ROWS).value
    rows, guesses = {}, {}
    for position, cells in enumerate(new_rows.gaps.by_column(encoder.n_features)):
        cells = cells[~np.isnan(predicted[cells])]
        rows[position], unbounded = new_rows.gaps.row[cells], np.zeros(len(cells), bool)
        guesses[position] = Guesses(encoder.used[position], predicted[cells], unbounded)
    repaired = repair(book, known, rows, guesses, together=True, are_draws=are_draws)
    for position, fills in repaired.values.items():
        known[position, rows[position]] = fills
    return book.extended(known)
