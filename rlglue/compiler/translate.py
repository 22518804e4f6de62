"""Turn an ordinary function into a Numba dispatcher, through one pass over its syntax tree."""

import ast
import enum
import inspect
import random
from types import FunctionType, ModuleType
from typing import Any

import numba
import numpy as np

from rlglue.breaches import wrong_outcome
from rlglue.compiler import extensions  # noqa: F401
from rlglue.compiler.diagnostics import DEFERRED, compile_error
from rlglue.compiler.guards import assigned, guard_locals, power, settled
from rlglue.compiler.instance import lend_array
from rlglue.compiler.pipeline import pipeline
from rlglue.compiler.source import definition_of
from rlglue.compiler.survey import functions_of, refusal
from rlglue.fingerprint import digest, is_library, nested_code, outer_names, reach
from rlglue.marks import each

_UNKNOWN = object()
_DISPATCHERS: dict[str, Any] = {}


def translate(
    function: FunctionType, owner: type | None, checked: bool, lends: bool = False, unset: tuple[str, ...] = ()
) -> Any:
    """The dispatcher for a function.

    Args:
        owner: The class of the object, which decides where `super()` leads.
        unset: The object's attributes that are always None. Code that a test for that skips is then left out.
    """
    if owner is None or not any(function in functions_of(m) for base in owner.__mro__ for m in vars(base).values()):
        owner = None
    key = digest(reach(function).located_digest, owner and reach(owner).located_digest, checked, lends, unset)
    if key not in _DISPATCHERS:
        namespace: dict[str, Any] = {"__name__": __name__}  # a module that any process can import with the cache
        rewriter = _Rewriter(function, owner, checked, lends, unset)
        module = ast.fix_missing_locations(ast.Module([rewriter.rewrite()], []))
        exec(compile(module, function.__code__.co_filename, "exec"), namespace)
        twin = namespace.pop(function.__code__.co_name)
        twin.__defaults__, twin.__kwdefaults__ = function.__defaults__, function.__kwdefaults__
        twin.__qualname__ = f"{function.__qualname__}_{key}"
        reorder = getattr(function, "__kernel_reorder__", None)
        _DISPATCHERS[key] = numba.njit(
            twin,
            boundscheck=checked,
            error_model="python" if checked else "numpy",
            fastmath={"reassoc", "contract", "nsz"} if reorder else False,
            forceinline=True,
            no_cpython_wrapper=True,
            no_cfunc_wrapper=True,
            pipeline_class=pipeline(noalias=reorder is not None),
        )
        try:  # after the dispatcher is listed, so that recursion ends
            for name, value in rewriter.bound.items():
                helper = [] if value is power else functions_of(value)
                own = unset if name in rewriter.on_self else ()
                namespace[name] = translate(helper[0], owner, checked, False, own) if helper else value
        except BaseException:
            del _DISPATCHERS[key]
            raise
    return _DISPATCHERS[key]


class _Rewriter(ast.NodeTransformer):
    """Binds whatever is known before the call (helpers, constants, `super()`), and refuses what would go wrong."""

    def __init__(
        self, function: FunctionType, owner: type | None, checked: bool, lends: bool, unset: tuple[str, ...]
    ) -> None:
        self.function = function
        self.owner = owner
        self.checked, self.lends, self.unset = checked, lends, unset
        self.outer = outer_names(function)
        for name in {name for code in nested_code(function.__code__) for name in code.co_varnames}:
            self.outer.pop(name, None)
        self.bound: dict[str, Any] = {}
        self.on_self: set[str] = set()  # the bound names that stand for the same object's inherited methods

    def rewrite(self) -> ast.FunctionDef:
        definition = definition_of(self.function)
        definition.decorator_list, definition.returns = [], None
        signature = definition.args
        signature.defaults, signature.kw_defaults = [], [None] * len(signature.kwonlyargs)
        for argument in ast.walk(signature):
            if isinstance(argument, ast.arg):
                argument.annotation = None
        self.first = next((argument.arg for argument in signature.posonlyargs + signature.args), "")
        definition.body = [self.visit(statement) for statement in definition.body]
        if self.checked:
            guard_locals(definition, self.bind(definition.body[0], assigned, "assigned"))
        return definition

    def refuse(self, node: Any, reason: str) -> Exception:
        return compile_error(self.function.__qualname__, self.function.__code__.co_filename, node.lineno, reason)

    def bind(self, node: ast.expr | ast.stmt, value: Any, label: str | None = None) -> ast.Name:
        name = f"{label or ast.unparse(node)}#{len(self.bound)}"  # no variable can have this name
        self.bound[name] = value
        return ast.copy_location(ast.Name(name, ast.Load()), node)

    def resolve(self, node: ast.expr) -> Any:
        """The value of a global, or of a chain of attributes that starts at one."""
        if isinstance(node, ast.Name):
            return self.outer.get(node.id, _UNKNOWN)
        if isinstance(node, ast.Attribute):
            parent = self.resolve(node.value)
            is_own_object = parent is not _UNKNOWN and hasattr(parent, "__dict__") and not isinstance(parent, enum.Enum)
            if isinstance(parent, ModuleType | type) or is_own_object:
                self.check(node.value, parent, is_parent=True)
                return getattr(parent, node.attr, _UNKNOWN)
        return _UNKNOWN

    def check(self, node: ast.expr, value: Any, is_parent: bool = False) -> None:
        generators = (random.Random, np.random.RandomState, np.random.Generator)
        is_random = value is random or value is np.random or isinstance(value, generators)
        if is_random or isinstance(getattr(value, "__self__", None), generators):
            raise self.refuse(
                node,
                f"`{ast.unparse(node)}` is a global generator, and compiled code would ignore the run's seed. Set "
                'self.rng = np.random.default_rng(info.get("seed")) at initialisation, and draw from self.rng.',
            )
        if advice := getattr(value, "__compile_advice__", None):
            raise self.refuse(node, f"`{ast.unparse(node)}` runs only as plain Python. {advice}")
        if not is_parent and (refused := refusal(value)):
            raise self.refuse(node, f"`{ast.unparse(node)}` {refused.reason}.")

    def known(self, node: ast.Name | ast.Attribute) -> ast.AST:
        value = self.resolve(node) if isinstance(node.ctx, ast.Load) else _UNKNOWN
        if value is _UNKNOWN:
            return self.generic_visit(node)
        self.check(node, value)
        return self.bind(node, range if value is each else value)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return self.known(node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if node.attr.startswith("__") and not node.attr.endswith("__"):  # Python's private names
            node.attr = f"_{self.function.__qualname__.split('.')[-2].lstrip('_')}{node.attr}"
        if node.attr in self.unset and ast.unparse(node.value) == self.first:
            return self.bind(node, None)
        if isinstance(member := self.inherited(node), property):
            return ast.Call(self.bind(node, member), [ast.Name(self.first, ast.Load())], [])
        return self.known(node)

    def inherited(self, node: ast.expr) -> Any:
        """The member that `super().name` stands for, if that is what the node is."""
        match node:
            case ast.Attribute(ast.Call(ast.Name("super"), arguments), name) if self.owner:
                after = self.resolve(arguments[0]) if arguments else self.outer["__class__"]
                bases = self.owner.__mro__[self.owner.__mro__.index(after) + 1 :]
                return next((vars(base)[name] for base in bases if name in vars(base)), None)
        return None

    def visit_Call(self, node: ast.Call) -> ast.AST:
        target = self.resolve(node.func)
        if hasattr(target, "__python_only__"):
            return ast.copy_location(ast.Constant(None), node)
        if inspect.ismethod(target) or (type(target) is type and not is_library(target.__module__)):
            self.check(node.func, target)
            if not (isinstance(target, type) and issubclass(target, tuple | BaseException)):
                reason = "Create objects at initialisation, and call their methods through `self`."
                raise self.refuse(node, f"`{ast.unparse(node.func)}` cannot be called here. {reason}")
        match node:
            case ast.Call(ast.Attribute(_, "integers"), [_], keywords) if "high" not in [it.arg for it in keywords]:
                node.args.insert(0, ast.Constant(0))  # Numba's Generator.integers needs both ends
            case ast.Call(ast.Name("pow"), [base, exponent], []) if target is _UNKNOWN:
                return self.visit(ast.copy_location(ast.BinOp(base, ast.Pow(), exponent), node))
            case ast.Call(ast.Name("sum" | "min" | "max"), [ast.GeneratorExp(item, loops)]) if target is _UNKNOWN:
                node.args = [ast.copy_location(ast.ListComp(item, loops), node)]
        member = self.inherited(node.func)
        if not functions_of(member):
            return self.generic_visit(node)
        receiver = [] if isinstance(member, staticmethod) else [ast.Name(self.first, ast.Load())]
        arguments = receiver + [self.visit(argument) for argument in node.args]
        method = self.bind(node.func, member)
        if receiver:
            self.on_self.add(method.id)
        call = ast.Call(method, arguments, [self.visit(keyword) for keyword in node.keywords])
        return ast.copy_location(call, node)

    def is_own_call(self, node: ast.AST) -> bool:
        """Whether this calls a method or a helper, and no function of a library."""
        if not isinstance(node, ast.Call):
            return False
        target = self.resolve(node.func)
        return isinstance(node.func, ast.Attribute) if target is _UNKNOWN else bool(functions_of(target))

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        may_change_arrays = self.checked and any(map(self.is_own_call, ast.walk(node.right)))
        is_fusible = isinstance(node.left, ast.BinOp | ast.UnaryOp | ast.Compare | ast.Call)
        self.generic_visit(node)
        if may_change_arrays and is_fusible:
            node.left = ast.copy_location(ast.Call(self.bind(node, settled, "settled"), [node.left], []), node)
        if not (self.checked and isinstance(node.op, ast.Pow)) or isinstance(node.right, ast.Constant):
            return node
        is_negated = ast.Constant(isinstance(node.right, ast.UnaryOp) and isinstance(node.right.op, ast.USub))
        return ast.copy_location(
            ast.Call(self.bind(node, power, "power"), [node.left, node.right, is_negated], []), node
        )

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        plain = ast.Assign([node.target], node.value) if node.value else ast.Pass()
        return self.visit(ast.copy_location(plain, node))

    def visit_Return(self, node: ast.Return) -> ast.AST:
        if self.function.__name__ == "env_step" and isinstance(node.value, ast.Tuple | ast.List):
            outcome = node.value.elts
            if len(outcome) != 3:
                raise wrong_outcome(len(outcome))
            match outcome[1]:
                case ast.Call(array, [ast.Tuple(items) | ast.List(items)], []) as call:
                    if self.lends and self.resolve(array) is np.array:
                        call.func = self.bind(array, lend_array)
                        call.args = [ast.Name(self.first, ast.Load()), ast.Tuple(items, ast.Load())]
            node.value = ast.Tuple(outcome, ast.Load())
        return self.generic_visit(node)

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        """Leave the formatting of a message to Python: Numba cannot print floats, and is slow to compile strings."""
        match node.exc:
            case ast.Call(_, [ast.JoinedStr(parts)], []) as call:
                template, values = "", []
                for part in parts:
                    if isinstance(part, ast.FormattedValue):
                        conversion = f"!{chr(part.conversion)}" if part.conversion > 0 else ""
                        layout = ast.unparse(part.format_spec)[2:-1] if part.format_spec else ""
                        template += f"{{{conversion}:{layout}}}"
                        values.append(part.value)
                    else:
                        template += ast.literal_eval(part).replace("{", "{{").replace("}", "}}")
                call.args = [ast.Constant(DEFERRED + template), *values]
        return self.generic_visit(node)
