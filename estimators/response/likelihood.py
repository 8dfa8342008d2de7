"""A normal likelihood, in the form that stays finite where the data say nothing."""

from dataclasses import dataclass

import numpy as np

from estimators.support.arrays import Floats


@dataclass(frozen=True)
class Likelihood:
    """The log-likelihood of some rates is `score @ rates - rates @ information @ rates / 2`."""

    information: Floats
    score: Floats

    def of(self, loadings: Floats) -> "Likelihood":
        """The likelihood of other unknowns, where the rates are `loadings @ unknowns`."""
        return Likelihood(loadings.T @ self.information @ loadings, loadings.T @ self.score)

    def beyond(self, rates: Floats) -> "Likelihood":
        """The likelihood of the rates' excess over these."""
        return Likelihood(self.information, self.score - self.information @ rates)

    def allowing(self, covariance: Floats) -> "Likelihood":
        """The same, were the rates disturbed by unknown normal amounts with this covariance."""
        dilution = np.eye(len(self.score)) + self.information @ covariance
        solved = np.asarray(np.linalg.solve(dilution, np.column_stack([self.information, self.score])))
        return Likelihood((solved[:, :-1] + solved[:, :-1].T) / 2, solved[:, -1])

    def weakened(self, factor: float) -> "Likelihood":
        """The same, were the noise's variance this many times greater."""
        return Likelihood(self.information / factor, self.score / factor)

    def best(self, centre: float, spread: float) -> Floats:
        """The posterior mean, under the same normal prior for each rate."""
        precision = self.information + np.eye(len(self.score)) / spread**2
        return np.asarray(np.linalg.solve(precision, self.score + centre / spread**2))
