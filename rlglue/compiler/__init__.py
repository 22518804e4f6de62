"""The bridge to Numba, imported only when a `@compiled` class runs. docs/architecture.md explains the steps."""
