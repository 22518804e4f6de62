"""A pendulum, with its torque as an arc around the hinge."""

import cmath
from itertools import pairwise

import numpy as np

from environments.common.rods import MARK, Scene


def draw(angle: float, effort: float) -> np.ndarray:
    """An RGB image. The angle runs anticlockwise from upright, and `effort` is the torque on a scale of −1 to 1."""
    scene = Scene((300, 300), 120)
    for start, end in pairwise(0.3j * np.exp(1j * np.linspace(angle, angle + 2.5 * effort, 20))):
        scene.rod(start, end, 0.04, MARK)
    scene.link(0, 1j * cmath.exp(1j * angle), 0.14)
    return scene.rgb()
