"""Decide which of a notebook's statements its classes depend on.

An experiment is a statement that calls an agent, an environment or the glue, by any route, or uses what came of that.
Nothing depends on one. Otherwise each name has the value that running all the cells in order would give it.
"""

import ast
import bisect
import builtins
import linecache
from collections import defaultdict
from collections.abc import Iterable, Sequence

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
        self._holding_code: set[str] = set()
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
        if statement.reads_later or statement.reads & self._holding_code:
            self._holding_code |= written
        for name in written:
            self._writers[name].append(statement)
        for name in statement.binds:
            self._definitions.pop(name, None)
            if statement.is_definition or statement.is_import:
                self._definitions[name] = statement
        if (statement.classes or statement.adds_to) and self._plays(statement):
            self.players |= statement.classes or {statement.adds_to}
        if statement.adds_to:  # a cell that could not be read is made good once all its methods have been added anew
            for earlier in [one for one in self._writers[statement.adds_to] if one.node is None and one.adds_to]:
                if earlier.binds and all(self._definitions.get(name) is not earlier for name in earlier.binds):
                    self._writers[statement.adds_to].remove(earlier)

    def _plays(self, statement: Statement) -> bool:
        """A class with a base from elsewhere may inherit all its methods."""
        if statement.node is None:
            text = "".join(linecache.getlines(statement.file))
            return any(word in text for word in (*_METHODS, "Agent", "Environment"))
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
        if statement.reads & self._results:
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
        waiting = [(wanted, end, end) for wanted in (name, SEARCH_PATH)]
        seen, found = set(waiting), set()
        while waiting:
            wanted, before, time = waiting.pop()  # the functions in its value may be called at that time
            for writer in self._last_writers(wanted, before):
                at = self._position[writer]
                found.add(writer)
                new = {(read, time, time) for read in writer.reads_later}
                new |= {(read, at, time) for read in writer.reads}
                new |= {(read, at, at) for read in writer.reads & self._holding_code}
                if wanted not in writer.binds and "*" not in writer.binds:
                    new.add((wanted, at, time))
                waiting += new - seen
                seen |= new
        return sorted(found, key=self._position.__getitem__)

    def withheld(self, statements: Iterable[Statement]) -> dict[str, Statement]:
        """The names that these read, and which only an experiment sets."""
        ordered = sorted(statements, key=self._position.__getitem__)
        unset = {name for name in self._results if not self._writers.get(name) and not hasattr(builtins, name)}
        return {name: statement for statement in ordered for name in sorted(statement.reads_later & unset)}

    def _last_writers(self, name: str, before: int) -> list[Statement]:
        """The last statement to write a name. If there is none, any `import *` may have."""
        writers = self._writers.get(name, [])
        if count := bisect.bisect_left(writers, before, key=self._position.__getitem__):
            return [writers[count - 1]]
        return [] if hasattr(builtins, name) or name.startswith("<") else self._writers.get("*", [])
