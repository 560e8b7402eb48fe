"""The kernels' compiled loops. They are imported on first use, as importing numba is slow."""

import numpy as np

from kernrec_core.compilation import compiled


@compiled
def multiply_spline_factors(
    A: np.ndarray, a_unit: np.ndarray, B: np.ndarray, b_unit: np.ndarray, values: np.ndarray
) -> None:
    """Multiply `values` by each column's factor. All four inputs are (columns, rows)."""
    for column in range(len(A)):
        z, z_unit = B[column], b_unit[column]
        for i in range(len(values)):
            x, x_unit, row = A[column, i], a_unit[column, i], values[i]
            for j in range(len(row)):
                # The formula, regrouped with xz = m * max(x, z).
                m, product = min(x, z[j]), x * z[j]
                row[j] *= (1 + product + m * (product * 0.5 - m * m * (1 / 6))) * (x_unit * z_unit[j])


@compiled
def negative_manhattan_distances(A: np.ndarray, B_columns: np.ndarray, least: float, out: np.ndarray) -> None:
    """None is below `least`. The columns must come in fours, which quarters the passes over `out`."""
    for i in range(len(A)):
        row = out[i]
        for j in range(len(row)):
            row[j] = 0
        for c in range(0, len(B_columns), 4):
            a0, a1, a2, a3 = A[i, c], A[i, c + 1], A[i, c + 2], A[i, c + 3]
            b0, b1, b2, b3 = B_columns[c], B_columns[c + 1], B_columns[c + 2], B_columns[c + 3]
            for j in range(len(row)):
                row[j] -= (abs(a0 - b0[j]) + abs(a1 - b1[j])) + (abs(a2 - b2[j]) + abs(a3 - b3[j]))
        for j in range(len(row)):
            row[j] = least if row[j] < least else row[j]


@compiled
def add_chi2_terms(A: np.ndarray, B_columns: np.ndarray, out: np.ndarray) -> None:
    """Add (x - z)^2 / (|x| + |z|) for each column, and nothing where both are zero."""
    for i in range(len(A)):
        row = out[i]
        for column in range(len(B_columns)):
            x, z = A[i, column], B_columns[column]
            for j in range(len(row)):
                row[j] += (x - z[j]) ** 2 / (abs(x) + abs(z[j]) + 1e-300)
