"""Model-based measures: the shape of a decision tree."""

import numpy as np

from kernrec_core.data.dataset import Dataset
from kernrec_plugins.classifiers import SortedTable, fit_c45
from kernrec_plugins.declarations import declared
from kernrec_plugins.meta_features.sampling import SampledFamily

_MAX_WIDTH = 1000


@declared(frozen=True)
class ModelBased(SampledFamily):
    """The 15 measures of a pruned decision tree in Zhang and Song (2015), Table 1. C4.5 stands in for C5.0.

    Width (the fullest level) and height (the number of levels) count leaves too. Elsewhere a node is
    a test: `level_*` describe the nodes on each level, `branch_*` the nodes from the root to each leaf,
    and `attribute_*` the nodes that test each column in use. Columns are sampled down to about 1,000.

    Examples
    --------
    >>> data = Dataset.of([[0], [1], [2], [7], [8], [9]], list("aaabbb"))
    >>> ModelBased().extract(data)["leaves"]
    2.0
    """

    max_rows: int = 3000

    def extract(self, data: Dataset) -> dict[str, float]:
        sample = self.sample(data, _MAX_WIDTH)
        tree = fit_c45(SortedTable(sample.values, sample.levels), sample.y, len(sample.class_counts))
        is_test = tree.feature >= 0
        shape = {
            "width": np.bincount(tree.depth).max(),
            "height": tree.depth.max() + 1,
            "nodes": is_test.sum(),
            "leaves": (~is_test).sum(),
        }
        for prefix, counts in {
            "level": np.bincount(tree.depth[is_test]),
            "branch": tree.depth[~is_test],
            "attribute": np.unique(tree.feature[is_test], return_counts=True)[1],
        }.items():
            counts = counts if len(counts) else np.zeros(1)
            shape |= {f"{prefix}_{how}": getattr(counts, how)() for how in ("min", "max", "mean", "std")}
        del shape["level_min"]  # the root makes it 1
        return {name: float(value) for name, value in shape.items()}
