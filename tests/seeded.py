"""Hypothesis' settings. PDFILL_EXAMPLES=5000 raises the budget of each property."""

import os

from hypothesis import HealthCheck, Phase, settings

seeded = settings(
    max_examples=int(os.environ.get("PDFILL_EXAMPLES", 60)),
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate, Phase.shrink],
    suppress_health_check=list(HealthCheck),
)
