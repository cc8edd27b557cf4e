"""Hides observed cells, and scores the fills of them. `compare` and `auto` both measure by it."""

from .masks import Hidden, draw_masks, draw_runs, hide_like
from .scoring import score
from .shapes import GapShapes, find_shapes

__all__ = ["GapShapes", "Hidden", "draw_masks", "draw_runs", "find_shapes", "hide_like", "score"]
