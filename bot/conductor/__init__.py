"""The engine with no server: one job on Actions for each event, and the state on a branch."""
