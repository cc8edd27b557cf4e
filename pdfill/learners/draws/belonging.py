"""How the fitted rows belong together, and what each column takes from that."""

from dataclasses import replace

import numpy as np

from ...arrays import Array
from ...places import Places
from ...table import Table
from ...timeline import Timeline
from ..bridge.peers import Peers
from ..bridge.seasons import Clock
from .context import MAX_AVERAGED, MAX_FACT_MEANS, MAX_LAGGED, Context
from .neighbours import PANEL, Around, Neighbours
from .scales import Scale
from .screening import max_features
from .terms import Terms

MIN_REPEATS_OF_FACT = 10


class Belonging:
    """A fact is a column that has one value for each key, such as a patient's sex."""

    def __init__(self, table: Table, completed: Array, *, for_new_rows: bool) -> None:
        self.table, self.peers = table, None
        # The only key that a model is told of new rows is their group.
        joined = {} if for_new_rows else table.gap_facts.key_of
        self.key_of = {c: key for c, key in joined.items() if table.n_observed[c] < table.n_rows}
        self.group_columns: list[int] = []
        panel, by_key = None, {}
        if table.places:
            panel = by_key[PANEL] = Neighbours(table.places, table.n_rows)
            facts = _facts_of_groups(table, panel)
            self.key_of |= dict.fromkeys(facts, PANEL)
            self.group_columns = [key for key in table.places.key_columns if key in facts]
            rows = panel.context_rows
            self.peers = Peers.of(table.places.take(rows), completed.take(rows, axis=1))
        for key in set(self.key_of.values()) - {PANEL}:
            groups = np.nan_to_num(table.gap_facts.keys[key], nan=-1).astype(np.int32)
            by_key[key] = Neighbours(Places(groups, None, has_groups=True), table.n_rows)
        self.around = Around(panel, by_key)

    def context(self, column: int, predictors: Terms, scale: Scale | None) -> Context | None:
        none, panel = predictors.take(slice(0)), self.around.panel
        if (key := self.key_of.get(column)) is not None:
            n_keys = len(np.unique(self.around.by_key[key].line.groups))
            most = min(MAX_FACT_MEANS, max_features(n_keys))
            return Context(column, predictors.take(slice(most)), none)
        if not panel:
            return None
        places = panel.places
        constant = [*places.key_columns, *(c for c, key in self.key_of.items() if key == PANEL)]
        varying = predictors.take(~np.isin(predictors.sources, constant))
        context = Context(column, varying.take(slice(MAX_AVERAGED * places.has_groups)), none)
        if places.times is None:
            return context
        context = replace(context, lagged=varying.take(slice(MAX_LAGGED)))
        if len(places.key_columns) == len(self.group_columns):  # no column holds the time
            times = places.times[places.is_known]
            context = replace(context, times=(float(times.mean()), float(times.std()) or 1.0))
        if scale is None:
            return context
        timeline = Timeline(places)
        track, series = timeline.track(scale.forward(self.table.values[column]))
        clock = Clock.of(timeline, track, series, panel.step)
        return replace(context, clock=clock, peers=self.peers)


def _facts_of_groups(table: Table, panel: Neighbours) -> list[int]:
    if not panel.places.has_groups:
        return []
    facts = []
    for column, values in enumerate(table.values):
        line = panel.line.take(~np.isnan(values[panel.line.rows]))
        changes = np.diff(values[line.rows])[np.diff(line.groups) == 0]
        if len(changes) >= MIN_REPEATS_OF_FACT and not changes.any():
            facts.append(column)
    return facts
