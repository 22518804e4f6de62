"""One game in a window, or without a display as a GIF: the hill, the phase plane, the force and the energy."""

import os
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from experiments.checking.testbed.games import Games, Move
from experiments.harness.plotting.animation import gif
from experiments.harness.storage.files import write_atomically

SIZE, DPI = (9, 7.2), 90
MOVES_PER_SECOND = 10
COLOURS = {-1: "red", 0: "white", 1: "limegreen"}


class Panels:
    """The four panels of a game, which starts when they are made."""

    def __init__(self, figure: Figure, games: Games) -> None:
        self.car = car = games.car
        self.moves = games.start()
        self.states, self.forces = [(car.position, car.velocity)], list[float]()
        self.seconds = car.substeps * car.dt
        layout: Any = [["hill", "hill"], ["phase", "phase"], ["force", "energy"]]
        axes = figure.subplot_mosaic(layout, height_ratios=(1.1, 1.3, 0.8))

        self.picture = axes["hill"].imshow(car.render())
        self.caption = axes["hill"].set_title("Time 0 s")
        axes["hill"].set_axis_off()

        x, v = np.meshgrid(np.linspace(-1.6, 1.6, 61) * car.distance, np.linspace(-20, 20, 51))
        contours = axes["phase"].contourf(x, v, car.energy(x, v), 100, cmap="YlGnBu")
        figure.colorbar(contours, ax=axes["phase"], label="Energy", pad=0.01)
        axes["phase"].axvline(0, color="grey", linestyle=":")
        (self.path,) = axes["phase"].plot([], [], "k.", markersize=3)
        (self.disc,) = axes["phase"].plot([], [], "o", markersize=9, markeredgecolor="black", markerfacecolor="white")
        axes["phase"].set(xlabel="Position x", ylabel="Velocity v")
        axes["phase"].set_title("Phase plane. Thrust: red left, white none, green right", fontsize=10)

        times, force = (0, games.niter * self.seconds), 1.1 * car.thrust or 1
        hump = car.energy(0.0, 0.0)
        (self.force,) = axes["force"].plot([], [], "k.", markersize=3)
        axes["force"].set(xlabel="Time (s)", ylabel="Force", xlim=times, ylim=(-force, force))
        (self.energy,) = axes["energy"].plot([], [], "k", linewidth=1)
        axes["energy"].axhline(hump, color="grey", linestyle=":")
        axes["energy"].text(times[1], hump, "hump ", color="grey", ha="right", va="bottom")
        axes["energy"].set(xlabel="Time (s)", ylabel="Energy", xlim=times, ylim=(0, 1.6 * hump or 1))
        self.changing = (self.picture, self.caption, self.path, self.disc, self.force, self.energy)
        self.update()

    def advance(self) -> Move | None:
        """Make the next move and show it, or return None when the game is over."""
        if move := next(self.moves, None):
            self.states.append((self.car.position, self.car.velocity))
            self.forces.append(self.car.force)
            self.disc.set_markerfacecolor(COLOURS[move.action])
            self.caption.set_text(f"{'Victory at' if move.victory else 'Time'} {move.number * self.seconds:g} s")
            self.update()
        return move

    def update(self) -> None:
        x, v = np.transpose(self.states)
        times = self.seconds * np.arange(len(x))
        self.picture.set_data(self.car.render())
        self.path.set_data(x, v)
        self.disc.set_data(x[-1:], v[-1:])
        self.force.set_data(times[:-1], self.forces)
        self.energy.set_data(times, self.car.energy(x, v))

    def outcome(self) -> str:
        time = len(self.forces) * self.seconds
        return f"Victory at t = {time:g} s." if self.car.position >= 0 else f"No victory by t = {time:g} s."


def game_gif(games: Games) -> tuple[bytes, str]:
    """The next game as a GIF, and how it ended."""
    figure = Figure(SIZE, DPI, layout="constrained")
    canvas, panels = FigureCanvasAgg(figure), Panels(figure, games)

    def frames() -> Iterator[np.ndarray]:
        for artist in panels.changing:
            artist.set_animated(True)
        canvas.draw()
        background = canvas.copy_from_bbox(figure.bbox)  # the contours are slow to draw, and never change
        while True:
            canvas.restore_region(background)
            for artist in panels.changing:
                figure.draw_artist(artist)
            yield np.array(canvas.buffer_rgba())
            if not panels.advance():
                return

    return gif(frames(), MOVES_PER_SECOND), panels.outcome()


class Controls:
    """Enter, in the terminal or the window, allows one move. Space in the window plays and pauses."""

    def __init__(self, figure: Figure) -> None:
        self.canvas = figure.canvas
        self.presses = threading.Semaphore(0)
        self.is_attended = sys.stdin is not None and sys.stdin.isatty()
        self.is_playing, self.is_open = not self.is_attended, True
        self.canvas.mpl_connect("key_press_event", self.on_key)
        self.canvas.mpl_connect("close_event", self.on_close)
        if self.is_attended:
            threading.Thread(target=self.read_terminal, daemon=True).start()

    def on_key(self, event: Any) -> None:
        if event.key == " ":
            self.is_playing = not self.is_playing
        elif event.key in ("enter", "right"):
            self.presses.release()

    def on_close(self, event: Any) -> None:
        self.is_open = False
        self.canvas.stop_event_loop()

    def read_terminal(self) -> None:
        while os.read(sys.stdin.fileno(), 1024):  # a line at a time; `input` would hold a lock that exiting needs
            self.presses.release()
        self.is_playing = True

    def wait(self) -> bool:
        """Keep the window alive until the next move is due. False once it has been closed."""
        self.canvas.draw_idle()
        while self.is_open:
            self.canvas.start_event_loop(1 / MOVES_PER_SECOND)
            if self.is_playing or self.presses.acquire(blocking=False):
                break
        return self.is_open


def show(games: Games, fallback: Path) -> None:
    """Play one more game in a window. If none can be opened, save the game as a GIF at `fallback`."""
    from matplotlib import pyplot

    try:
        figure = pyplot.figure("Thrust car", SIZE, DPI, layout="constrained")
    except ImportError:  # MPLBACKEND names a toolkit that cannot start
        figure = None
    try:
        if figure is not None and figure.canvas.required_interactive_framework:
            _play_in(figure, games)
        else:
            content, outcome = game_gif(games)
            write_atomically(fallback, content)
            print(f"{outcome} No window can be opened here, so the game is saved as {fallback.resolve()}")
    finally:
        if figure is not None:
            pyplot.close(figure)


def _play_in(figure: Figure, games: Games) -> None:
    panels, controls = Panels(figure, games), Controls(figure)
    figure.supxlabel("Enter: one move.   Space: play or pause.   Q: close.", fontsize=9)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # laying out again would take most of each frame
    figure.show()
    print("Press Enter for each move, or Space in the window to play." if controls.is_attended else "Playing.")
    while not games.loop.over:
        print(f"t = {len(panels.forces) * panels.seconds:g} s", flush=True)
        if not controls.wait():
            return
        panels.advance()
    print(panels.outcome() + " Press Enter to close the window." * controls.is_attended, flush=True)
    if controls.is_attended:
        controls.is_playing = False
        controls.wait()
    else:
        figure.canvas.draw_idle()
        figure.canvas.start_event_loop(2)
