"""Loops in numbers."""
