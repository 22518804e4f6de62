"""Leave optimising and machine code to the function that Python calls.

Numba does both for every function, after inlining all that it calls. So a helper ten calls deep would pass through
LLVM ten times, although only the outermost result ever runs.
"""

from typing import Any

from llvmlite import binding
from numba.core import codegen

_ENVIRONMENT = "_ZN08NumbaEnv"


class InlinedLibrary(codegen.JITCodeLibrary):
    """The code of a function that is only ever inlined into its callers."""

    def __init__(self, generator: Any, name: str, is_kernel: bool) -> None:
        super().__init__(generator, name)
        self.is_kernel = is_kernel

    def _optimize_final_module(self) -> None:
        module: Any = self._final_module  # type: ignore[has-type]
        if self.is_kernel:  # once it is inlined, LLVM forgets that its arrays do not overlap
            super()._optimize_final_module()
        for function in module.functions:
            if not function.is_declaration and function.linkage == binding.Linkage.external:
                function.linkage = "linkonce_odr"
        # Callers link the code. All that is loaded is the variable in which Numba keeps its Python constants.
        variables = "\n".join(str(it) for it in module.global_variables if _ENVIRONMENT in it.name)
        self._shared_module, self._final_module = module, binding.parse_assembly(variables)
