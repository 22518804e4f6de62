import pytest
from effort import EVERYTHING

from experiments.harness.plotting.figures import Figure


@pytest.fixture(autouse=True)
def plain_layout(monkeypatch):
    """Every figure is still drawn and saved. Fitting its parts together would take most of the time."""
    content = Figure.content

    def without_layout(figure, *arguments):
        figure.set_layout_engine(None)
        return content(figure, *arguments)

    if not EVERYTHING:
        monkeypatch.setattr(Figure, "content", without_layout)
