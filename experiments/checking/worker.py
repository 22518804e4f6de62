"""The process that checks one file. It logs as it goes, so that the parent can say where it hung."""

import dataclasses
import inspect
import json
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from environments import LunarLander
from experiments.checking.assignments import find_assignment
from experiments.checking.identification.linear import NO_VALUES
from experiments.checking.inspection import error_text
from experiments.checking.probes.agent import given_actions
from experiments.checking.settings import WALK_STAND_INS
from experiments.checking.suite import check
from experiments.harness.classes import classes_in, find_class, find_environment, import_file, marked, split_reference
from experiments.harness.notebooks.loading import NotebookWarning, broken_classes
from rlglue import SettingsError
from rlglue.errors import suggestion
from rlglue.fingerprint import reach

_UNFINISHED = {"crash", "illegal-action", "wrong-return"}


def classes_of(target: str, log: Callable[..., None]) -> tuple[list[type], dict[str, Any]]:
    """The classes that a target names, and any environment settings that it implies."""
    reference = split_reference(target.strip())
    if reference is None:
        return _built_in(target)
    file, name = reference
    with warnings.catch_warnings(record=True, action="always", category=NotebookWarning) as caught:
        module = import_file(file)
    log(notes=[str(note.message) for note in caught or () if note.category is NotebookWarning][:10])
    if broken := [reason for key, reason in broken_classes(module).items() if name in ("", key)]:
        log(problem=" ".join(broken[:10]))
        if name:
            return [], {}
    defined = classes_in(module, "environment") | classes_in(module, "agent")
    if name:
        cls = getattr(module, name, None)
        if not (isinstance(cls, type) and (hasattr(cls, "agent_start") or hasattr(cls, "env_step"))):
            raise SettingsError(f"{file} has no agent or environment {name!r}.{suggestion(name, defined)}")
        return [cls], {}
    concrete = [cls for key, cls in defined.items() if key not in ("BaseAgent", "BaseEnvironment")]
    if not (concrete := [cls for cls in dict.fromkeys(concrete) if not inspect.isabstract(cls)]) and not broken:
        raise SettingsError(f"{file} defines no class with agent_start or env_step.")
    return concrete, {}


def _built_in(name: str) -> tuple[list[type], dict[str, Any]]:
    import agents
    import environments

    if name.strip().lower() in map(str.lower, agents.__all__):
        return [find_class(name, "agent")], {}
    if name.strip().lower().startswith(("gym:", *map(str.lower, environments.__all__))):
        cls, implied = find_environment(name)
        return [cls], implied
    if Path(name).is_dir():
        raise SettingsError(f"{name} is a folder. Name its files, as in {Path(name, '*.py')}.")
    hint = suggestion(name, [*agents.__all__, *environments.__all__])
    raise SettingsError(f"{name} is neither a .py file, a notebook nor a built-in class.{hint}")


def check_target(
    log: Callable[..., None],
    target: str,
    agent_info: dict[str, Any],
    env_info: dict[str, Any],
    env: str | None,
    assignment: str | None,
    **options: Any,
) -> None:
    log(doing="being imported")
    classes, implied = classes_of(target, log)
    partner, partner_info = find_environment(env) if env else (None, {})
    course = find_assignment(assignment) if assignment else None
    if course and not env and course.environment is not LunarLander:  # Box2D may be absent
        partner = course.environment
    for cls in classes:
        is_agent = hasattr(cls, "agent_start")
        if len(classes) == 1 and not is_agent and (stray := agent_info.keys() - {"num_actions"}) and options["alone"]:
            raise SettingsError(f"--set is for agents. Give {cls.__name__} its {min(stray)} with --env-set.")
        if len(classes) == 1 and is_agent and env_info and not partner and options["alone"]:
            raise SettingsError("--env-set is for an environment. Name one with --env, or use --set.")
        settings, partner_settings = agent_info if is_agent else implied | env_info, partner_info | env_info
        if course:
            settings = course.settings_for(cls, settings)
            partner_settings = course.settings_for(partner, partner_settings) if partner else {}
        elif not is_agent and "left_terminal_state" in reach(cls).strings:
            settings = WALK_STAND_INS | settings
        report = check(
            marked(cls) if options["marks"] else cls,
            settings,
            environment=partner,
            env_info=partner_settings,
            num_actions=given_actions(agent_info) or (course.agent_info.get("num_actions") if course else None),
            on_probe=lambda probe, name=cls.__name__: log(doing=f"in the probe {probe!r} of {name}"),  # type: ignore[misc]
            **{key: options[key] for key in ("seed", "compiled", "skip")},
            expect=options["expect"] or (course.expect if course else ()),
        )
        # A base class that cannot run or learn by itself is checked through its subclasses.
        is_base = any(other is not cls and issubclass(other, cls) for other in classes)
        is_abstract = report.outcomes[0].diagnosis in _UNFINISHED or NO_VALUES in report.text()
        if not (is_base and is_abstract):
            log(report=dataclasses.asdict(report))


def _end_with_parent(parent: int) -> None:
    """This process has a session of its own, which no signal to the command's terminal reaches."""
    while os.getppid() == parent:
        time.sleep(1)
    os.killpg(os.getpid(), signal.SIGKILL)


def main(job_file: str, log_file: str) -> None:
    if os.name == "posix":
        threading.Thread(target=_end_with_parent, args=[os.getppid()], daemon=True).start()
    job = pickle.loads(Path(job_file).read_bytes())  # written by the parent a moment ago
    with Path(log_file).open("a", encoding="utf-8") as file:

        def log(**event: Any) -> None:
            print(json.dumps(event), file=file, flush=True)

        sys.argv = [job["target"]]
        try:
            check_target(log, **job)
            log(done=True)
        except SettingsError as error:
            log(done=True, problem=str(error), is_usage=True)
        except BaseException as error:
            log(done=True, problem=f"It could not be loaded: it {error_text(error)}")
    os._exit(0)  # a thread that the file started must not keep the process alive


if __name__ == "__main__":
    main(*sys.argv[1:])
