"""docs/gallery.md: every built-in environment, as its own `render` draws it."""

import itertools
from typing import Any

from PIL import Image

from agents import RandomAgent
from environments import GymnasiumEnvironment
from experiments.harness.classes import built_ins
from manual.pages import DOCS, PICTURES, Files, anchor_of, compact_png, link
from rlglue import RLGlue

PAGE = DOCS / "gallery.md"
STEPS, SIZE, COLUMNS = 30, (480, 300), 3
INTRODUCTION = f"""# The environments in pictures

<!-- `make manual` writes this page from manual/gallery.py. -->

Each picture is what the environment's `render()` shows after up to {STEPS} random steps. Its name leads to its data
sheet: the observations, actions, rewards and settings. You can also [write your own](environments.md), or use
[Gymnasium's](gymnasium.md). `rlglue render` makes [a film of a trained agent](trained-agents.md#from-the-command-line).
"""
TABULAR = """## Numbered states

An observation is a number from 0, so a table can hold a value for each state. Start here. Most of these problems also
know their own probabilities, so [dynamic programming](dynamic-programming.md) can solve them exactly.
"""
VECTORS = """## Vector observations

An observation is a few real numbers, such as a position and a velocity. No table can list them all, so an agent needs
[features](built-in-agents.md#features) or [a network](deep.md).
"""


def files() -> Files:
    """The page and its pictures."""
    made: Files = {}
    groups: dict[str, list[str]] = {TABULAR: [], VECTORS: []}
    without_picture = []
    for name, cls in built_ins("environment").items():
        sheet, about = f"[`{name}`](reference/environments.md#{anchor_of(name)})", str(cls.__doc__).partition("\n")[0]
        if not hasattr(cls, "render"):
            without_picture.append(f"{sheet} has no picture. {about}\n")
        elif cls is not GymnasiumEnvironment:
            environment, file = _played(cls), PICTURES / f"{name}.png"
            made[file] = _framed(Image.fromarray(environment.render()))
            cell = f"![{name}]({link(PAGE, file)})<br>{sheet}<br>{about}"
            groups[TABULAR if environment.spec.num_states else VECTORS].append(cell)
    sections = [f"{heading}\n{_grid(cells)}" for heading, cells in groups.items()]
    return made | {PAGE: "\n".join([INTRODUCTION, *sections, *without_picture]).encode()}


def _played(cls: type) -> Any:
    glue = RLGlue(cls, RandomAgent, compiled=False)
    glue.rl_init({"seed": 0}, {"seed": 0})
    glue.rl_episode(STEPS + 1)
    return glue.environment


def _framed(picture: Image.Image) -> bytes:
    """In the middle of a white frame, so that all have one size."""
    picture.thumbnail(SIZE, Image.Resampling.LANCZOS)
    frame = Image.new("RGB", SIZE, "white")
    frame.paste(picture, ((SIZE[0] - picture.width) // 2, (SIZE[1] - picture.height) // 2))
    return compact_png(frame)


def _grid(cells: list[str]) -> str:
    rows = [f"| {' | '.join(row)} |" for row in itertools.batched(cells, COLUMNS, strict=False)]
    return "\n".join(["| " * COLUMNS + "|", "|---" * COLUMNS + "|", *rows, ""])
