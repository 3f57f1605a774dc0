"""The metrics over time, thinned so that a chart costs the same however long the run."""

import numpy as np

from abm.kit.model import Model

POINTS = 250  # kept evenly along the time axis; up to twice as many gather between thinnings


class History:
    def __init__(self, model: Model) -> None:
        self._columns, self._log_time = ["tick", *model.metric_names], model.chart.log_time
        collected = model.datacollector.model_vars  # a notebook's model has a past, and may have its own collector
        known = all(name in collected for name in self._columns)
        self.table = np.array([collected[name] if known else [] for name in self._columns], float)  # [column, point]
        self._thin()

    def add(self, tick: int, metrics: dict[str, float | None]) -> None:
        """A value that does not exist becomes NaN."""
        point = np.array([tick, *(metrics[name] for name in self._columns[1:])], float)
        self.table = np.column_stack([self.table[:, self.table[0] < tick], point])
        self._thin()

    def _thin(self) -> None:
        if self.table.shape[1] > 2 * POINTS:
            time = np.log1p(self.table[0]) if self._log_time else self.table[0]
            _, first_in_bin = np.unique((time * POINTS / max(time[-1], 1)).astype(int), return_index=True)
            self.table = self.table[:, np.union1d(first_in_bin, len(time) - 1)]
