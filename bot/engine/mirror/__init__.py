"""Draws on GitHub what follows from a loop's state."""
