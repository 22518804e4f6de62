"""The Alberta specialization's assignments that are no figure of the textbook."""

from experiments import Study
from experiments.harness.gallery import publish_gallery

DURATION = "1 min"


def study(study: Study, figure: str | None = None) -> None:
    """Draw every assignment's figures, or the one figure."""
    publish_gallery(study, __name__, figure)
