"""Performs the effects that a decision asked for."""
