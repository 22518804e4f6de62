"""The tools that make the manual's generated pages, and its site. docs/architecture.md says how to use them."""
