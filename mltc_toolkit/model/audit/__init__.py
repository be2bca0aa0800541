"""Finds the labels of a catalogue that are probably wrong, and those that are probably missing."""
