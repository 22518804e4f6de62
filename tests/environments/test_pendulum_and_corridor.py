"""The two tasks of chapter 13 and its assignment."""

import math

import pytest

from environments import Pendulum, ShortCorridor
from experiments.checking import check
from rlglue import SettingsError


def started(cls, **settings):
    environment = cls()
    environment.env_init(settings)
    environment.env_start()
    return environment


@pytest.mark.parametrize(("settings", "action"), [({}, 0), ({}, 2), ({"real_torque": True}, 7.0)])
def test_a_first_push_pays_what_the_course_says(settings, action):
    reward, (angle, speed), terminal = started(Pendulum, **settings).env_step(action)
    assert (reward, terminal) == (pytest.approx(-3.139093, abs=1e-6), False)
    assert (speed, angle > 0) == (pytest.approx(0.05 if action else -0.05), not action)  # to the left it wraps


def test_gravity_pulls_and_too_much_speed_restarts():
    pendulum = started(Pendulum, real_torque=True)
    pendulum.angle, pendulum.speed = math.pi / 2, 1.0
    assert pendulum.env_step(0.1)[1] == pytest.approx([math.pi / 2 + 0.0625, 1.25])
    pendulum.speed = 6.2
    assert pendulum.env_step(0.0)[1].tolist() == [-math.pi, 0]


def test_the_corridors_middle_cell_is_switched():
    hidden, shown = started(ShortCorridor), started(ShortCorridor, shows_cell=True)
    actions = [0, 1, 1, 1, 0, 0, 0, 1]
    assert [shown.env_step(action)[1] for action in actions] == [0, 1, 0, 1, 2, 1, 2, 3]
    assert [hidden.env_step(action) for action in actions] == [(-1, 0, False)] * 7 + [(-1, 0, True)]


def test_the_corridor_has_a_model_when_it_shows_its_cell():
    assert "model" in check(ShortCorridor, {"shows_cell": True}, compiled=False).probes("passed")
    with pytest.raises(SettingsError, match="shows_cell=True"):
        started(ShortCorridor).model()


@pytest.mark.parametrize("cls", [Pendulum, ShortCorridor])
def test_the_picture_follows_the_state(cls):
    environment = started(cls)
    before = environment.render()
    environment.env_step(1 if cls is ShortCorridor else 2)
    assert (before != environment.render()).any()
