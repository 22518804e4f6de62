"""GIFs of an episode, for any environment with a `render` method."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from experiments.harness.storage.files import write_atomically
from rlglue import ContractError
from rlglue.loop import Loop
from rlglue.pairing import AGENT_METHODS, callable_side

MAX_FRAMES = 500


def require_render(environment: Any) -> None:
    """Raise unless this environment, or environment class, can draw itself."""
    if not hasattr(environment, "render"):
        name = getattr(environment, "__name__", type(environment).__name__)
        raise ContractError(f"{name} cannot draw itself. Give it a method render() that returns an RGB array.")


def episode_frames(agent: Any, environment: Any, max_steps: int, compiled: bool = True) -> Iterator[np.ndarray]:
    """Play one more episode with an initialised pair, learning as usual, and yield a picture of each state."""
    require_render(environment)
    loop = Loop(environment, callable_side(agent, AGENT_METHODS, compiled))
    loop.begin()
    yield environment.render()
    while not loop.over:
        loop.play(1, max_steps)
        yield environment.render()


def gif(frames: Iterable[np.ndarray], frames_per_second: float = 30) -> bytes:
    """Encode RGB arrays. A long episode keeps every second, fourth, ... frame and the last, so memory stays bounded."""
    kept: list[Image.Image] = []
    stride = 1
    for count, frame in enumerate(frames):
        if count % stride == 0:
            kept.append(_picture(frame))
        if len(kept) > MAX_FRAMES:
            kept, stride = kept[::2], 2 * stride
    durations = [max(20, 1000 / frames_per_second)] * len(kept) + [1000]
    buffer = io.BytesIO()
    kept[0].save(buffer, "GIF", save_all=True, append_images=[*kept[1:], _picture(frame)], duration=durations, loop=0)
    return buffer.getvalue()


def _picture(frame: Any) -> Image.Image:
    pixels = np.asarray(frame)
    if pixels.dtype.kind == "f" and pixels.size and pixels.max() <= 1:
        pixels = pixels * 255
    if pixels.ndim != 3 or pixels.shape[2] not in (3, 4):
        given = f"one of shape {pixels.shape}" if pixels.ndim else f"{frame!r:.40}"
        raise ContractError(f"render() must return an RGB array of shape (height, width, 3), not {given}.")
    return Image.fromarray(pixels[..., :3].astype(np.uint8)).quantize(128, Image.Quantize.FASTOCTREE)


def save_gif(frames: Iterable[np.ndarray], path: str | Path, frames_per_second: float = 30) -> None:
    """Write RGB arrays as a GIF."""
    write_atomically(Path(path), gif(frames, frames_per_second))
