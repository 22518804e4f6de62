"""The cart and its pole on a track, whose ends are marked."""

import cmath

import numpy as np

from environments.common.rods import BODY, INK, MARK, Scene


def draw(position: float, angle: float, edge: float) -> np.ndarray:
    """An RGB image. A positive angle leans to the right."""
    scene = Scene((560, 220), 100, centre=0.4j)
    scene.line(-edge - 0.2j, edge - 0.2j, 0.02, INK)
    for end in (-edge, edge):
        scene.line(end - 0.3j, end - 0.1j, 0.04, MARK)
    scene.line(position - 0.25, position + 0.25, 0.24, BODY)
    for axle in (-0.15, 0.15):
        scene.disc(position + axle - 0.13j, 0.06, INK)
    hinge = position + 0.1j
    scene.link(hinge, hinge + 1j * cmath.exp(-1j * angle), 0.08)
    return scene.rgb()
