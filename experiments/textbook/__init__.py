"""The figures of Sutton and Barto's textbook (2nd edition), chapters 2 to 13."""

from experiments import Study
from experiments.harness.gallery import publish_gallery

DURATION = "10 min"


def study(study: Study, figure: str | None = None) -> None:
    """Draw every figure of every chapter's module, or the one figure."""
    publish_gallery(study, __name__, figure)
