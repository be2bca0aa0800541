"""Everything that a plugin imports. docs/plugins.md shows how to use it."""
