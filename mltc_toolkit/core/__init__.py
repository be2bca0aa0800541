"""Typed, array-backed data and the base of every plugin. Nothing here reads or writes files."""
