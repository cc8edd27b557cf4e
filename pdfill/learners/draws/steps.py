"""One step of a chain: a column's models are fitted again, and some of its gaps are redrawn."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Array
from ...kernels.matching import snap
from .amounts import WIDE, Amounts
from .answers import Answers
from .context import Context
from .dice import Dice
from .fitting import Effort, Known
from .neighbours import Around
from .questions import Amount, Part, Question
from .regression import information_in
from .responses import N_CANDIDATES, Likelihood, Response, choose
from .scales import Scale
from .screening import max_features
from .terms import Terms

N_LEADING_FEATURES = 4  # that go before those of the context

Models = dict[object, Any]  # a step's, by the part or the response's column that each is for


@dataclass(frozen=True, eq=False)
class Step:
    column: int
    unseen: frozenset[int]  # it is for the rows that lack all of these columns
    parts: Part
    scale: Scale | None
    predictors: Terms
    context: Context | None = None
    key: int | None = None  # if the column is one of its facts, and so is drawn once for each value
    response: Response | None = None


class Drawn(NamedTuple):
    values: Array  # encoded
    unbounded: Array  # whether a series' trend leads beyond the observed range


class Redraw:
    """Draws one step's gaps. With an `effort`, it first fits the step's models again."""

    def __init__(
        self,
        step: Step,
        cells: Array,
        around: Around,
        values: Array,
        models: Models,
        effort: Effort | None,
    ) -> None:
        """`values` are the rows as encoded, with their gaps."""
        self.step, self.models, self.effort = step, models, effort
        self.values, self.cells = values, cells
        self.panel = around.panel if step.key is None else None
        self.terms = step.predictors
        neighbours = around.panel if step.key is None else around.by_key.get(step.key)
        if step.context and neighbours:
            context = step.context.write(self.cells, neighbours)
            self.terms = _with_context(step.predictors, context, is_fact=step.key is not None)

    def run(self, part: Part, known: Array, gaps: Array, dice: Dice) -> Drawn:
        """Draw for the `gaps`, from the rows that are `known` to belong to this part."""
        if isinstance(part, Amount):
            return self._amounts(part, known, gaps, dice)
        drawn = Drawn(np.empty(len(gaps)), np.zeros(len(gaps), bool))
        if not isinstance(part, Question):
            drawn.values[:] = part
            return drawn
        answers = part.says_yes(self.values[self.step.column, known])
        says_yes = self._answers(part, Known(known, answers), gaps, dice)
        for number, (child, side) in enumerate(((part.if_yes, True), (part.if_no, False))):
            chosen = says_yes == side
            if chosen.any() or (self.effort and self.effort.for_new_rows):
                found = self.run(child, known[answers == side], gaps[chosen], dice.fork(number))
                drawn.values[chosen], drawn.unbounded[chosen] = found
        return drawn

    def _answers(self, question: Question, known: Known, gaps: Array, dice: Dice) -> Array:
        if self.effort:
            terms = self.terms.take(slice(max_features(information_in(known.outcomes))))
            earlier = self.models.get(question)
            fitted = Answers.fit(terms, self.cells, known, self.panel, earlier, self.effort)
            self.models[question] = fitted
        model: Answers = self.models[question]
        return model.draw(self.cells, gaps, dice.uniforms(gaps)[0], self.panel, known)

    def _amounts(self, amount: Amount, rows: Array, gaps: Array, dice: Dice) -> Drawn:
        step, cells = self.step, self.cells
        if step.response and self.effort:
            # Gaps may depend on the response, so without it the observed rows would mislead.
            rows = np.arange(cells.shape[1], dtype=np.int32)
        known = Known(rows, cells[step.column, rows])
        if self.effort:
            terms = self.terms.take(slice(max_features(len(rows))))
            earlier = self.models.get(amount)
            self.models[amount] = Amounts.fit(terms, cells, known, self.panel, earlier, self.effort)
        model: Amounts = self.models[amount]
        to_snap, to_draw = dice.uniforms(gaps, 2)
        if step.response:
            uniforms = dice.fork(0).uniforms(gaps, N_CANDIDATES)
            candidates = model.candidates(cells, gaps, uniforms, WIDE)
            centres = scaled = self._explaining(step.response, gaps, candidates, to_draw)
        else:
            centres, scaled = model.draw(cells, gaps, to_draw, self.panel, known)
        if self.effort and not self.effort.for_new_rows:
            self.models[amount] = replace(model, donors=None)
        return self._as_values(amount, rows, gaps, centres, scaled, to_snap)

    def _as_values(
        self,
        amount: Amount,
        known: Array,
        gaps: Array,
        centres: Array,
        scaled: Array,
        uniforms: Array,
    ) -> Drawn:
        """Draws that the column could hold. One leaves its range only if a series has left it."""
        scale = self.step.scale
        assert scale is not None
        values, unbounded = scale.back(scaled), np.zeros(len(scaled), bool)
        inside = np.minimum(np.maximum(values, amount.range.low), amount.range.high)
        if len(amount.distinct):
            snap(amount.distinct, amount.counts, uniforms, inside)
        if self.panel and self.panel.places.times is not None:
            centres, allowed = scale.back(centres), amount.range
            falls = (np.maximum(centres, values) < allowed.low) & (values > amount.zero)
            rises = np.minimum(centres, values) > allowed.high
            unbounded = (falls & allowed.is_open_below) | (rises & allowed.is_open_above)
            unbounded &= self.panel.have_context(gaps, known)
            inside[unbounded] = values[unbounded]
        return Drawn(inside, unbounded)

    def _explaining(
        self, response: Response, gaps: Array, candidates: Array, uniforms: Array
    ) -> Array:
        """Choose among the candidates and the last draw, which makes this an exact Gibbs step."""
        if self.effort:
            if earlier := self.models.get(response.column):
                response = Response(response.column, earlier.next_terms)
            rows = np.flatnonzero(~np.isnan(self.values[response.column])).astype(np.int32)
            self.models[response.column] = Likelihood.fit(response, self.cells, rows, self.effort)
        likelihood: Likelihood = self.models[response.column]
        candidates[0] = self.cells[self.step.column, gaps]
        log_weights = likelihood.log_weights(self.cells, self.step.column, gaps, candidates)
        return choose(candidates, log_weights, uniforms)


def _with_context(predictors: Terms, context: Terms, *, is_fact: bool) -> Terms:
    """Add the context to the predictors. A column with one value a key takes the means alone."""
    if is_fact and len(context.sources):
        return context
    leading = predictors.take(slice(N_LEADING_FEATURES))
    others = predictors.take(slice(N_LEADING_FEATURES, None))
    return leading.followed_by(context).followed_by(others)
