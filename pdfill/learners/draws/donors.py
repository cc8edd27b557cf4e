"""The residuals of the observed rows, from which each gap borrows one."""

import numpy as np

from ...arrays import Array
from ...kernels.matching import LEAF_WIDTH, pick_donors

MIN_NEAR = 15  # or the root of the number of rows, if that is more
NEAR_PER_NOISE = 2


class Donors:
    """Residuals by leaf and prediction. Their weights are those of a Bayesian bootstrap."""

    def __init__(
        self,
        leaves: Array,
        n_leaves: int,
        predictions: Array,
        residuals: Array,
        random: np.random.Generator,
    ) -> None:
        keys = _keys(leaves, predictions)
        order = keys.argsort()
        self.keys, self.residuals = keys[order], residuals[order]
        self.running_weights = random.standard_exponential(len(keys) + 1).cumsum()
        self.leaf_starts = self.keys.searchsorted(LEAF_WIDTH * np.arange(-0.5, n_leaves))
        # Where predictions tell little, a drawn one may lie beyond them all, and its nearest donors
        # would serve every gap.
        noise_over_signal = residuals @ residuals / (len(keys) * predictions.var() + 1e-30)
        wanted = max(MIN_NEAR, len(keys) ** 0.5, NEAR_PER_NOISE * noise_over_signal)
        self.n_near = int(min(wanted, len(keys)))

    def pick(self, leaves: Array, predictions: Array, uniforms: Array, width: int) -> Array:
        """A residual for each of `uniforms[turn, gap]`."""
        chosen, wanted = np.empty(uniforms.shape, np.intp), _keys(leaves, predictions)
        pool = self.keys, self.running_weights, self.leaf_starts, width * self.n_near
        pick_donors(*pool, leaves, wanted, uniforms, chosen)
        return np.asarray(self.residuals[chosen])


def _keys(leaves: Array, predictions: Array) -> Array:
    edge = LEAF_WIDTH / 2 - 1
    return np.asarray(LEAF_WIDTH * leaves + np.minimum(np.maximum(predictions, -edge), edge))
