"""Small numerical routines that several parts of the forecast share."""

import numpy as np
import scipy

from estimators.support.arrays import Floats, Ints


def group_means(table: Floats, group: Ints, groups: int) -> Floats:
    """The mean of each column within each group of rows. It passes over NaN, and is 0 where nothing is known."""
    totals, known = np.zeros((2, groups, table.shape[1]))
    np.add.at(totals, group, np.nan_to_num(table))
    np.add.at(known, group, np.isfinite(table))
    return np.asarray(totals / np.maximum(known, 1))


def bounded_least_squares(gram: Floats, moment: Floats, most: Floats | float) -> Floats:
    """The least-squares coefficients between 0 and `most`, given the normal equations `gram @ x = moment`."""
    root = np.linalg.cholesky(gram)
    return np.asarray(scipy.optimize.lsq_linear(root.T, np.linalg.solve(root, moment), (0, most), "bvls").x)


def interpolation_matrix(wanted: Floats | Ints, known: Ints) -> Floats:
    """Multiplying values at the `known` points by it interpolates them linearly at the `wanted` ones."""
    return np.column_stack([np.interp(wanted, known, unit) for unit in np.eye(len(known))])
