"""The calls that only the mode with no server makes."""
