"""From Python to machine code, imported only when a `@compiled` class runs. docs/architecture.md has the steps."""
