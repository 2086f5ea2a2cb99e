"""Reads commands and flags out of what people type."""
