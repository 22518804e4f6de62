"""Show a user's exception with their own frames, and ours left out."""

import pickle
import traceback
from itertools import dropwhile
from pathlib import Path

from experiments.harness.notebooks.cells import CELL_MARK
from rlglue.fingerprint import is_installed
from rlglue.marks import OUR_PACKAGES

_OUR_FOLDERS = [Path(__file__).parents[3] / package for package in OUR_PACKAGES]


def is_our_file(file: str) -> bool:
    """Whether a source file belongs to rlglue-lab."""
    return any(Path(file).is_relative_to(folder) for folder in _OUR_FOLDERS)


def frames_beyond_ours(error: BaseException) -> list[traceback.FrameSummary]:
    """The frames of what we called, without our own and those of whatever launched us."""
    frames = dropwhile(lambda frame: not is_our_file(frame.filename), traceback.extract_tb(error.__traceback__))
    return [frame for frame in frames if not is_our_file(frame.filename) and not frame.filename.startswith("<frozen")]


def users_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """Those of the user's own code. Cython's frames name a file that is nowhere, and the course ships tiles3."""
    frames = [
        frame
        for frame in frames_beyond_ours(error)
        if not is_installed(frame.filename) and not frame.filename.endswith((".pyx", ".pxd", ".pxi", "tiles3.py"))
    ]
    return [frame for frame in frames if CELL_MARK in frame.filename] or frames


def user_traceback(error: BaseException) -> str | None:
    """The traceback from the user's first frame on, or None if their code had no part in it."""
    if hasattr(error, "user_traceback"):
        return error.user_traceback
    report = traceback.TracebackException.from_exception(error)
    frames = frames_beyond_ours(error)
    while frames and is_installed(frames[0].filename):
        del frames[0]
    if not frames and not isinstance(error, SyntaxError):
        return None
    report.stack = traceback.StackSummary.from_list(frames)
    return "".join(report.format(chain=False))


def keep_user_traceback(error: BaseException) -> BaseException:
    """The error in a form that survives the trip from a worker, where its frames stay behind."""
    text = user_traceback(error)
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        error = RuntimeError("".join(traceback.format_exception_only(error)))
    if isinstance(error, SystemExit):
        error = RuntimeError(f"The run called exit({error.code}).")
    error.user_traceback = text  # type: ignore[attr-defined]
    return error
