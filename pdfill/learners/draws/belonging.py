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
from .neighbours import PANEL, Around, Neighbours, likeness_in_groups
from .scales import Scale
from .terms import Terms

MIN_REPEATS_OF_FACT = 10
MIN_GROUPS = 8  # for their means to teach anything
GROUPS_PER_MEAN = 4
MIN_LIKENESS = 0.01  # of a feature within groups, for its means to differ
SAMPLE_ROWS = 20_000


class Belonging:
    """A fact is a column that has one value for each key, such as a patient's sex."""

    def __init__(self, table: Table, completed: Array, *, for_new_rows: bool) -> None:
        self.table, self.completed, self.peers = table, completed, None
        # The only key that a model is told of new rows is their group.
        joined = {} if for_new_rows else table.gap_facts.key_of
        self.key_of = {c: key for c, key in joined.items() if table.n_observed[c] < table.n_rows}
        self.group_columns: list[int] = []
        panel, by_key = None, {}
        if table.places:
            panel = by_key[PANEL] = Neighbours(table.places, table.n_rows)
            facts = _facts_of_groups(table, panel)
            self.key_of |= dict.fromkeys(facts, PANEL)
            # A few groups are better told apart by indicators, which also give them slopes.
            has_many = table.places.groups.max() >= MIN_GROUPS
            own = [key for key in table.places.key_columns if key in facts]
            self.group_columns = [key for key in own if has_many or not table.nominal[key]]
            rows = panel.context_rows
            self.peers = Peers.of(table.places.take(rows), completed.take(rows, axis=1))
        for key in set(self.key_of.values()) - {PANEL}:
            groups = np.nan_to_num(table.gap_facts.keys[key], nan=-1).astype(np.int32)
            by_key[key] = Neighbours(Places(groups, None, has_groups=True), table.n_rows)
        self.around = Around(panel, by_key)

    def context(self, column: int, predictors: Terms, scale: Scale | None) -> Context | None:
        none, panel = predictors.take(slice(0)), self.around.panel
        if (key := self.key_of.get(column)) is not None:
            averaged = self._to_average(predictors, self.around.by_key[key], MAX_FACT_MEANS)
            return Context(column, *averaged, none)
        if not panel:
            return None
        places = panel.places
        constant = [*places.key_columns, *(c for c, key in self.key_of.items() if key == PANEL)]
        varying = predictors.take(~np.isin(predictors.sources, constant))
        context = Context(column, *self._to_average(varying, panel, MAX_AVERAGED), none)
        if places.times is None:
            return context
        context = replace(context, lagged=varying.take(slice(MAX_LAGGED)))
        if all(self.key_of.get(key) == PANEL for key in places.key_columns):  # none is the time
            context = replace(context, times=panel.time_scale())
        if scale is None:
            return context
        timeline = Timeline(places)
        track, series = timeline.track(scale.forward(self.table.values[column]))
        clock = Clock.of(timeline, track, series, panel.step)
        return replace(context, clock=clock, peers=self.peers)

    def _to_average(self, features: Terms, rows: Neighbours, most: int) -> tuple[Terms, Array]:
        """The best features that differ between groups, and how far to shrink their means.

        Unshrunk, the mean of a group of one row would lie far beyond any that was fitted.
        """
        n_groups = int(rows.places.groups.max()) + 1
        most = min(most, n_groups // GROUPS_PER_MEAN) if n_groups >= MIN_GROUPS else 0
        features, sample = features.take(slice(2 * most)), rows.places.sample(SAMPLE_ROWS, 0)
        sample = sample[rows.places.groups[sample] >= 0].astype(np.int32)
        likeness = np.array(
            [
                likeness_in_groups(
                    rows.places.groups[sample], (own - own.mean()) / (own.std() or 1)
                )
                for own in features.block(self.completed, sample)[1:-1]
            ]
        )
        chosen = np.flatnonzero(likeness > MIN_LIKENESS)[:most]
        return features.take(chosen), np.maximum(1 / likeness[chosen] - 1, 0)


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
