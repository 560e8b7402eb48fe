"""Support vector machines on Gram matrices: the solver, cross-validation and `KernelSVC`."""

SOLVERS = ("smo", "libsvm")

#: Part of every stored result's key. Raise it when a change to the solver or the cost changes results.
SOLVER_VERSION = 2

#: See `scaling.py`.
SCALINGS = ("standard", "rank", "range", "relevance", "whitened", "learned_weights", "learned_map", "none")
