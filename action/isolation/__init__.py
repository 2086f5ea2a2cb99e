"""Keeps agents and their code away from tokens, keys and each other."""
