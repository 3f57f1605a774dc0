"""A travelling salesman's cities as plain data, whatever they were read from."""

from dataclasses import dataclass

import numpy as np

LARGEST = 1e100  # so that no square, and no tour's sum, overflows


@dataclass
class Cities:
    measure: str  # one of TSPLIB's weight types, or EXACT (Euclidean), or KM (great circles); those two are not rounded
    points: np.ndarray | None = None  # [city, axis]; latitude comes first on the globe. With EXPLICIT, only to draw at.
    matrix: np.ndarray | None = None  # [from, to], with EXPLICIT; infinite where there is no link
    labels: list[str] | None = None

    def __len__(self) -> int:
        return next(len(rows) for rows in (self.matrix, self.points) if rows is not None)

    def name_of(self, city: int) -> str:
        return self.labels[city] if self.labels else f"city {city + 1}"
