"""Decide which of a notebook's statements its classes depend on.

An experiment is a statement that calls an agent, an environment or the glue, by any route, or uses what came of that.
Nothing depends on one. Otherwise each name has the value that running all the cells in order would give it.
"""

import ast
import builtins
from collections import defaultdict
from collections.abc import Sequence

from experiments.harness.notebooks.statements import SEARCH_PATH, Statement, altered

_RUNNERS = {"RLGlue", "rl_glue", "Experiment", "Trial", "BaseAgent", "BaseEnvironment", "main_agent"}
_METHODS = ("agent_", "env_", "rl_")


class Dependencies:
    """Follows a notebook from top to bottom.

    Attributes:
        players: The names of the classes that may be agents or environments.
    """

    def __init__(self, statements: Sequence[Statement]) -> None:
        self.players: set[str] = set()
        self._position = {statement: at for at, statement in enumerate(statements)}
        self._writers: dict[str, list[Statement]] = defaultdict(list)
        self._definitions: dict[str, Statement] = {}
        self._results: set[str] = set()
        last_class = max((at for at, one in enumerate(statements) if one.classes or one.adds_to), default=0)
        for at, statement in enumerate(statements):
            written = statement.binds | statement.changes | self._effects(statement)
            if not (statement.is_definition or statement.is_import):
                if self._is_experiment(statement):
                    self._results |= (statement.binds | statement.changes) - self._definitions.keys()
                    continue
                # A later test may reuse a name, as in `sum = 0`. The classes were not written for that.
                rebound = written - altered(list(ast.walk(statement.node))) - self.players
                if at > last_class and any(name in self._definitions or hasattr(builtins, name) for name in rebound):
                    continue
            self._enter(statement, written)

    def _enter(self, statement: Statement, written: set[str]) -> None:
        self._results -= statement.binds
        for name in written:
            self._writers[name].append(statement)
        for name in statement.binds:
            self._definitions.pop(name, None)
            if statement.is_definition or statement.is_import:
                self._definitions[name] = statement
        if statement.adds_to:
            self.players.add(statement.adds_to)
        if statement.classes and self._plays(statement):
            self.players |= statement.classes

    def _plays(self, statement: Statement) -> bool:
        """A class with a base from elsewhere may inherit all its methods. So may one that cannot be read."""
        if statement.node is None:
            return True
        parts = list(ast.walk(statement.node))
        bases = {ast.unparse(base) for part in parts if isinstance(part, ast.ClassDef) for base in part.bases}
        has_method = any(isinstance(part, ast.FunctionDef) and part.name.startswith(_METHODS) for part in parts)
        return has_method or any(base in self.players or base.endswith(("Agent", "Environment")) for base in bases)

    def _effects(self, statement: Statement) -> set[str]:
        """What it may change through a method, or through one of the notebook's functions."""
        changed = statement.receivers - self._definitions.keys()
        for name, arguments in statement.calls:
            if (function := self._definitions.get(name)) and function.is_function:
                parts = list(ast.walk(function.node))
                inside = altered(parts)
                changed |= inside & function.reads_later
                changed |= {name for part in parts if isinstance(part, ast.Global) for name in part.names}
                changed |= arguments if inside & {argument.arg for argument in function.node.args.args} else set()
        return changed - {""}

    def _is_experiment(self, statement: Statement) -> bool:
        if statement.reads & self._results - statement.binds - statement.changes or (
            statement.reads & self._results and not isinstance(statement.node, ast.For | ast.With)
        ):
            return True
        if not statement.calls or statement.classes:
            return False
        extended = (statement.binds | statement.changes) & self.players - {name for name, _ in statement.calls}
        reached = list(statement.reads - extended)
        for name in reached:
            if name in self.players or name in _RUNNERS:
                return True
            if not extended and (definition := self._definitions.get(name)):
                reached += definition.reads_later.difference(reached)
        return False

    def needs(self, name: str) -> list[Statement]:
        """In order, the statements that make a name what it is at the notebook's end."""
        end = len(self._position)
        waiting = [(writer, end) for wanted in (name, SEARCH_PATH) for writer in self._writers_of(wanted, end)]
        seen = set(waiting)
        while waiting:
            statement, time = waiting.pop()  # its functions may be called at that time
            at = self._position[statement]
            at_once = [writer for read in statement.reads for writer in self._writers_of(read, at)]
            later = [writer for read in statement.reads_later for writer in self._writers_of(read, time)]
            new = {(writer, time) for writer in at_once + later} | {(writer, at) for writer in at_once}
            waiting += new - seen
            seen |= new
        return sorted({statement for statement, _ in seen}, key=self._position.__getitem__)

    def _writers_of(self, name: str, before: int) -> list[Statement]:
        """The last statement that binds it, and those that change it since."""
        found = []
        for writer in reversed(self._writers.get(name, ())):
            if self._position[writer] < before:
                found.append(writer)
                if name in writer.binds:
                    return found
        is_known = hasattr(builtins, name) or name.startswith("<")
        return found if is_known else found + self._writers.get("*", [])
