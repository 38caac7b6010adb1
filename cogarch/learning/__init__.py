"""Learners with scikit-learn's interface: arrays in, arrays out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cogarch.learning.checks import check_learner
    from cogarch.learning.clvq import CLVQ
    from cogarch.learning.vpl import VPL

__all__ = ["CLVQ", "VPL", "check_learner"]
_MODULES = {"CLVQ": "clvq", "VPL": "vpl", "check_learner": "checks"}


def __getattr__(name: str) -> Any:
    # scikit-learn is slow to import, and the stages in this package run without it.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
