"""Reads what a decision needs."""
