"""Sparse non-negative matrix factorisation. It knows nothing of audio."""

from unmingle.nmf.solver import Loss, Settings, Solver, cost, learn

__all__ = ["Loss", "Settings", "Solver", "cost", "learn"]
