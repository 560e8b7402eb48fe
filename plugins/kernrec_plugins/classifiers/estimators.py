"""The classifiers as scikit-learn estimators. The algorithms themselves never import scikit-learn."""

from functools import partial
from typing import Annotated, Any

import numpy as np

from kernrec_core.parameters import require_number
from kernrec_plugins.classifiers.base import BaseClassifier
from kernrec_plugins.classifiers.c45 import fit_c45
from kernrec_plugins.classifiers.forest import fit_forest
from kernrec_plugins.classifiers.ib1 import fit_ib1
from kernrec_plugins.classifiers.naive_bayes import fit_naive_bayes
from kernrec_plugins.classifiers.parameters import MaxFeatures, columns_to_try
from kernrec_plugins.classifiers.ripper import fit_ripper
from kernrec_plugins.classifiers.sorted_table import Predictor, SortedTable
from kernrec_plugins.declarations import Count, Whole, estimator


@estimator
class IB1(BaseClassifier):
    """The class of the nearest training row.

    The squared distance sums ((a - b) / training range)^2 over numeric columns, and 1 for each category that
    differs. A missing value is as far from the other value as the range allows. Rows that tie for nearest
    vote.

    References
    ----------
    Aha, Kibler and Albert, "Instance-based learning algorithms", Machine Learning 6, 1991.

    Examples
    --------
    >>> X, y = [[0], [1], [8], [9]] * 5, ["low", "low", "high", "high"] * 5
    >>> IB1().fit(X, y).predict([[0], [9]]).tolist()
    ['low', 'high']
    """

    def fit_prepared(self, table: SortedTable, y: np.ndarray, n_classes: int, seed: int = 0) -> Predictor:
        return fit_ib1(table, y, n_classes)


@estimator
class NaiveBayes(BaseClassifier):
    """Naive Bayes: P(class | x) is proportional to P(class) times the product of P(x_j | class).

    Numbers are normal within a class, with a deviation of at least a sixth of the mean step between the
    column's distinct values. Counts of classes and categories start at 1. Missing values are skipped.

    References
    ----------
    John and Langley, "Estimating continuous distributions in Bayesian classifiers", UAI 1995.

    Examples
    --------
    >>> X, y = [[0], [1], [8], [9]] * 5, ["low", "low", "high", "high"] * 5
    >>> NaiveBayes().fit(X, y).predict([[0], [9]]).tolist()
    ['low', 'high']
    """

    def fit_prepared(self, table: SortedTable, y: np.ndarray, n_classes: int, seed: int = 0) -> Predictor:
        return fit_naive_bayes(table, y, n_classes)


@estimator
class C45(BaseClassifier):
    """A C4.5 decision tree: gain ratio, one branch per category, and error-based pruning.

    A row with a missing value goes down every branch, in proportion. Pruning can raise a subtree into its
    parent.

    Parameters
    ----------
    confidence : float, default=0.25
        Of the error estimate used in pruning, up to 0.5. Smaller values prune more.
    min_rows : int, default=2
        At least two branches of a test must get this many rows.
    prune : bool, default=True
        False keeps every subtree that lowers the training error.

    References
    ----------
    Quinlan, "C4.5: Programs for Machine Learning", 1993, and "Improved use of continuous attributes in C4.5",
    JAIR 4, 1996.

    Examples
    --------
    >>> X, y = [[0], [1], [8], [9]] * 5, ["low", "low", "high", "high"] * 5
    >>> C45().fit(X, y).predict([[0], [9]]).tolist()
    ['low', 'high']
    """

    confidence: Annotated[float, partial(require_number, low=1e-9, high=0.5)] = 0.25
    min_rows: Count = 2
    prune: bool = True

    def fit_prepared(self, table: SortedTable, y: np.ndarray, n_classes: int, seed: int = 0) -> Predictor:
        return fit_c45(table, y, n_classes, self.confidence, self.min_rows, self.prune)


@estimator
class Ripper(BaseClassifier):
    """RIPPER: an ordered list of rules, learned class by class from the rarest.

    Each rule is grown by FOIL's gain on two thirds of the rows and pruned on the rest. Description length
    decides when to stop, which variant of a rule to keep, and which rules to drop. A missing value meets no
    condition.

    Parameters
    ----------
    optimizations : int, default=2
        How many times every rule is reconsidered.
    min_rows : int, default=2
        A condition must leave at least this many growing rows of the rule's class.
    random_state : int, RandomState or None, default=None
        Seeds the splits into growing and pruning rows.

    References
    ----------
    Cohen, "Fast effective rule induction", ICML 1995.

    Examples
    --------
    >>> X, y = [[0], [1], [8], [9]] * 5, ["low", "low", "high", "high"] * 5
    >>> Ripper(random_state=0).fit(X, y).predict([[0], [9]]).tolist()
    ['low', 'high']
    """

    optimizations: Whole = 2
    min_rows: Count = 2
    random_state: Any = None

    def fit_prepared(self, table: SortedTable, y: np.ndarray, n_classes: int, seed: int = 0) -> Predictor:
        return fit_ripper(table, y, n_classes, self.optimizations, self.min_rows, seed)


@estimator
class RandomForest(BaseClassifier):
    """A random forest: the mean vote of fully grown Gini trees, each on a bootstrap sample.

    A categorical test sets one category against the rest. A numeric one learns which side missing values go
    to.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    max_features : str, int, float or None, default="sqrt"
        The columns tried at each node: "sqrt", "log2", a count, a share, or None for all.
    random_state : int, RandomState or None, default=None
        Seeds the samples of rows and columns.

    References
    ----------
    Breiman, "Random forests", Machine Learning 45, 2001.

    Examples
    --------
    >>> X, y = [[0], [1], [8], [9]] * 5, ["low", "low", "high", "high"] * 5
    >>> RandomForest(random_state=0).fit(X, y).predict([[0], [9]]).tolist()
    ['low', 'high']
    """

    n_estimators: Count = 100
    max_features: MaxFeatures = "sqrt"
    random_state: Any = None

    def fit_prepared(self, table: SortedTable, y: np.ndarray, n_classes: int, seed: int = 0) -> Predictor:
        n_tried = columns_to_try(self.max_features, len(table.levels))
        return fit_forest(table, y, n_classes, self.n_estimators, n_tried, seed)
