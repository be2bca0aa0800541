"""Turns what earlier releases stored into today's state. Nothing below this package knows them."""
