"""The learners that `auto` blends. Each has a file, and follows `base.Learner`."""

from pkgutil import resolve_name

from .base import Learner

LEARNERS: list[type[Learner]] = [
    resolve_name("pdfill.learners.baseline:Baseline"),
    resolve_name("pdfill.learners.joint:JointModels"),
    resolve_name("pdfill.learners.neighbours:Neighbours"),
    resolve_name("pdfill.learners.trees:Trees"),
    resolve_name("pdfill.learners.bridge.learner:Bridge"),
]
