"""The mathematics: the exact principal components, and how near a set of weights is to them."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eigenlattice.golden.formats import Flags, Floats

TARGET = 0.999
"""The bar for each separable component's |cos|, and for the share of the best variance."""
SEPARABLE_RATIO = 1.05
"""Eigenvalues nearer to each other than this leave their eigenvectors ill-defined."""


def lagged(values: Floats, lags: int) -> Floats:
    """Row t holds every column at t, then at t - 1, and so on; the first `lags` - 1 rows go."""
    windows = sliding_window_view(values, lags, axis=0)[:, :, ::-1]
    return windows.transpose(0, 2, 1).reshape(len(windows), -1)


def unit_rows(weights: Floats) -> Floats:
    norms = np.linalg.norm(weights, axis=1, keepdims=True)
    return weights / np.where(norms > 0, norms, 1)


def applied_rows(weights: Floats) -> Floats:
    """The matrix that a chain of neurons applies, when each removes its part before the next."""
    rows = weights.copy()
    for number in range(1, len(rows)):
        rows[number] -= (weights[:number] @ weights[number]) @ rows[:number]
    return rows


def upright_signs(rows: Floats) -> Floats:
    """A component's sign is arbitrary. These make the largest entry of each row positive."""
    largest = rows[np.arange(len(rows)), np.abs(rows).argmax(axis=1)]
    return np.where(largest < 0, -1.0, 1.0)


@dataclass(frozen=True)
class Assessment:
    cosines: Floats
    """|cos| between each weight vector and its eigenvector."""
    separable: Flags
    captured: float
    """The variance within the weights' span, as a share of the best possible."""
    overlap: float
    """The largest |cos| between two weight vectors."""

    @property
    def shortfalls(self) -> Floats:
        """How far each measure is from 1. Two vectors that meet the bar may overlap a little."""
        return np.r_[1 - self.cosines[self.separable], 1 - self.captured, self.overlap**2 / 8]

    @property
    def shortfall(self) -> float:
        return float(self.shortfalls.max())

    @property
    def converged(self) -> bool:
        return self.shortfall <= 1 - TARGET


class Spectrum:
    """`numpy.linalg.eigh` of the covariance of some rows, largest eigenvalue first."""

    def __init__(self, values: Floats) -> None:
        self.covariance = np.atleast_2d(np.cov(values, rowvar=False))
        eigenvalues, eigenvectors = np.linalg.eigh(self.covariance)
        self.eigenvalues = np.maximum(eigenvalues[::-1], 0)
        self.components = eigenvectors.T[::-1]
        # Below this, eigh itself cannot tell an eigenvalue from zero.
        noise = self.eigenvalues[0] * len(eigenvalues) * np.finfo(float).eps
        self.empty = self.eigenvalues <= noise
        apart = self.eigenvalues[:-1] >= SEPARABLE_RATIO * self.eigenvalues[1:]
        self.separable = np.r_[True, apart] & np.r_[apart, True] & ~self.empty

    def cosines(self, weights: Floats) -> Floats:
        products = unit_rows(weights) * self.components[: len(weights)]
        return np.minimum(np.abs(products.sum(axis=1)), 1)

    def assess(self, weights: Floats) -> Assessment:
        """Judge K weight vectors, in rows of any length, against the first K components."""
        count = len(weights)
        rows = unit_rows(weights)
        variance = np.trace(rows @ self.covariance @ np.linalg.pinv(rows))
        filled = rows[~self.empty[:count]]
        return Assessment(
            cosines=self.cosines(weights),
            separable=self.separable[:count],
            captured=min(float(variance / self.eigenvalues[:count].sum()), 1),
            overlap=float(np.abs(np.triu(filled @ filled.T, 1)).max(initial=0)),
        )
