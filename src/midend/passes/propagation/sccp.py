"""Sparse conditional constant propagation within one function. `passes.propagation.solver` has the solver."""

from __future__ import annotations

from midend.ir.function import Function
from midend.passes.propagation.propagated import prune_and_strengthen, put_constants
from midend.passes.propagation.solver import Solver


def run(function: Function) -> None:
    solver = Solver()
    solver.enter(function)
    solver.solve()
    put_constants(function, solver)
    prune_and_strengthen(function, solver)
