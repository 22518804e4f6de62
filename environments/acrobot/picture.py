"""The acrobot's two links, and the line that its tip must cross."""

import cmath

import numpy as np

from environments.common.rods import MARK, Scene


def draw(angle_1: float, angle_2: float) -> np.ndarray:
    """An RGB image. The angles run anticlockwise, the first from straight down."""
    scene = Scene((360, 360), 80)
    scene.line(-2.25 + 1j, 2.25 + 1j, 0.03, MARK)
    joint = -1j * cmath.exp(1j * angle_1)
    scene.link(0, joint, 0.16)
    scene.link(joint, joint + joint * cmath.exp(1j * angle_2), 0.16)
    return scene.rgb()
