from dataclasses import replace

import numpy as np
import pytest

from agents import TDC
from experiments.textbook.baird_sweeps import emphatic_sweeps, root_pbe, root_ve, td_sweeps, tdc_sweeps
from experiments.textbook.chapter_11 import BAIRD


def test_the_sweeps_meet_their_anchors():
    np.testing.assert_allclose(td_sweeps(0.01)[-1, 5:], (114.434, 6.850, 335.001), atol=1e-3)
    last = tdc_sweeps(0.005, 0.05)[-1]
    np.testing.assert_allclose((last[7], root_ve(last), root_pbe(last)), (-2.338, 1.935, 0.0074), atol=1e-3)
    np.testing.assert_allclose(emphatic_sweeps(0.03)[-1, 5:], np.array((22, 88, -44)) / 13, atol=1e-3)
    assert emphatic_sweeps(0.03, fixed_emphasis=100)[:, 7].argmin() == 185


def test_sampled_td_diverges_where_tdc_settles():
    plan = replace(BAIRD, measures={})
    assert plan.varied({"alpha": 0.01}).train(compiled=False)[0].weights[7] > 150
    tdc, _ = replace(plan, agent=TDC).varied({"alpha": 0.005, "beta": 0.05}).train(compiled=False)
    assert root_ve(tdc.weights) == pytest.approx(1.935, abs=0.05)
