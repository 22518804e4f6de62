"""Charpiat and Berger's "Approximate Q-Learning": its study, and the testbed that grades an agent."""

from experiments.harness.study import Study


def study(study: Study) -> None:
    """Q-learning and Q(λ) with Gaussian features on the thrust car."""
    from experiments.thrust_car import report  # with matplotlib, which the testbed should not wait for

    report.write(study)
