"""`Model.predictions` on traced values. Only what loops, searches or fills in arrays is written again."""

from dataclasses import dataclass, replace
from itertools import pairwise
from math import isqrt
from typing import Any

import numpy as np

from kernrec_plugins.export.expansions import kernel_values, values_of_row
from kernrec_plugins.export.inputs import decoded, rounded_edges, rounding_error
from kernrec_plugins.export.tracing import by_row
from kernrec_plugins.learned_kernel import (
    Bins,
    BinTables,
    Coordinates,
    KernelTerm,
    LearnedModel,
    kernel_share,
)
from kernrec_plugins.models import LearnedMember, LinearMember, Member, Model
from kernrec_plugins.preprocessing import Scaling
from kernrec_plugins.svm import Calibration, FittedSVM, led_by, pair_places


@dataclass(frozen=True)
class TracedModel:
    """`is_rounded` marks the columns of values that arrive as float32."""

    model: Model
    is_rounded: np.ndarray

    def predictions(self, values: Any) -> Any:
        members = self.model.members
        encoded = None if all(isinstance(m, LearnedMember) for m in members) else self._encoded(values)
        first, *others = (member.weight * self._predicted(member, values, encoded) for member in members)
        total = sum(others, first)
        return _normalised(total) if len(self.model.classes) else total

    def _predicted(self, member: Member, values: Any, encoded: Any) -> Any:
        if isinstance(member, LearnedMember):
            return member.loss.predictions(self._learned_scores(member.model, values))
        X = self._scaled(member.scaling, encoded)
        if isinstance(member, LinearMember):
            return member.loss.predictions(X @ member.coef + member.intercept)
        decisions = _pairwise(member.svm, X)
        if isinstance(member.calibration, Calibration):
            return _probabilities(member.calibration, decisions, len(self.model.classes))
        return member.calibration(decisions)

    def _encoded(self, values: Any) -> Any:
        encoder, parts = self.model.encoder, []
        if len(encoder.numeric):
            numbers = values[:, encoder.numeric] / encoder.magnitude
            centred = np.where(np.isnan(numbers), encoder.median, numbers) - encoder.mean
            parts.append((centred / encoder.deviation).clip(-encoder.farthest, encoder.farthest))
        if len(encoder.indicator_column):
            codes = values[:, encoder.indicator_column]
            is_flag = encoder.indicator_code < 0
            parts.append((np.isnan(codes) & is_flag) | ((codes == encoder.indicator_code) & ~is_flag))
        return np.hstack(parts).astype(float)

    def _scaled(self, scaling: Scaling, X: Any) -> Any:
        if scaling.knots is not None:
            count = len(scaling.knots)
            ranks = self._ranks(scaling.knots, X[:, :count])
            X = np.hstack([ranks, X[:, count:]]) if count < X.shape[1] else ranks
        X = replace(scaling, knots=None)(X)
        if scaling.rooted:
            totals = abs(X).sum(axis=1, keepdims=True)
            X = np.sign(X) * np.sqrt(abs(X) / np.where(totals > 0, totals, 1))
        return X

    def _ranks(self, knots: np.ndarray, X: Any) -> Any:
        """The rank jumps at a value that is common, so one that is only rounded must still tie with it."""
        encoder, last = self.model.encoder, knots.shape[1] - 1
        unit = self.is_rounded[encoder.numeric] / encoder.magnitude / encoder.deviation
        slack = rounding_error(decoded(encoder, knots)) * unit[:, None]
        below, at_most = _searched(knots + slack, X), _searched(np.nextafter(knots - slack, -np.inf), X)
        gaps = np.diff(knots)
        slopes = np.pad(1 / np.where(gaps > 0, gaps, np.inf), ((0, 0), (1, 1)))
        lows, is_tied = np.pad(knots, ((0, 0), (1, 0))), below < at_most
        # Between two knots, (below + at_most - 1) / 2 is the place of their middle.
        offset = (X - _looked_up(lows, below)) * _looked_up(slopes, below) - _looked_up(slopes > 0, below) / 2
        place = (below + at_most - 1) / 2 + np.where(is_tied, 0, offset)
        return (place / max(last, 1) - 0.5) * 12**0.5

    def _learned_scores(self, model: LearnedModel, values: Any) -> Any:
        codes = self._codes(model.bins, values)
        total = values.graph.constant(model.intercept, float) + 0 * codes[:, :1]
        if model.effects:
            total += _looked_up(model.effects, codes).sum(axis=1)
        if model.linear and len(model.linear.numeric):
            total += model.linear.features(values) @ model.linear.coef
        share = kernel_share(total, model.rare_classes)
        for term in model.terms:
            total = total + share * _term_scores(term, _coordinates(term.coordinates, values, codes))
        return total + model.shift

    def _codes(self, bins: Bins, values: Any) -> Any:
        edges = [
            np.empty(0) if own is None else rounded_edges(own) if is_rounded else own
            for own, is_rounded in zip(bins.edges, self.is_rounded, strict=True)
        ]
        codes = _searched(edges, values) + 1
        if any(is_category := [own is None for own in bins.edges]):
            codes = np.where(is_category, values + 2, codes)
        return np.where(np.isnan(values), bins.for_missing, codes).astype(np.int64)


def _searched(edges: Any, X: Any) -> Any:
    """How many of its column's sorted edges lie below each value: first their group, then those in it."""
    size = isqrt(max(map(len, edges))) + 1
    groups: np.ndarray = np.full((len(edges), size * size), np.inf)
    for row, own in zip(groups, edges, strict=True):
        row[: len(own)] = own
    groups = groups.reshape(-1, size, size)
    group = (groups[:, :, -1] < X[:, :, None]).sum(axis=2)
    return group * size + (_looked_up(groups, group) < X[:, :, None]).sum(axis=2)


def _looked_up(tables: Any, codes: Any) -> Any:
    """(rows, tables, ...), from a column of codes for each table."""
    joined = BinTables.of(tables)
    return codes.graph.constant(joined.entries, float)[codes + joined.starts]


def _coordinates(coordinates: Coordinates, values: Any, codes: Any) -> Any:
    parts = []
    if len(coordinates.numeric):
        z = (values[:, coordinates.numeric] - coordinates.median) / coordinates.deviation
        parts.append(3 * np.arcsinh(np.where(np.isnan(z), 0, z).clip(-1e6, 1e6) / 3))
    if len(coordinates.sources):
        parts.append(_looked_up(coordinates.tables, codes[:, coordinates.sources]))
    return np.hstack(parts) if coordinates.linear_map is None else np.hstack(parts) @ coordinates.linear_map


def _term_scores(term: KernelTerm, Z: Any) -> Any:
    if len(term.centres) == 1 and len(term.support):
        return kernel_values(term.kernel, Z, term.points[term.support]) @ term.coef + term.bias
    # Vectors without weight give all cells one size.
    cells, size = len(term.centres), max(np.diff(term.starts).max(), 1)
    columns = np.zeros((cells, Z.shape[1], size), np.float32)
    coef = np.zeros((cells, size, term.bias.shape[1]), term.coef.dtype)
    for cell, (start, stop) in enumerate(pairwise(term.starts)):
        columns[cell, :, : stop - start] = term.points[term.support[start:stop]].T
        coef[cell, : stop - start] = term.coef[start:stop]

    def of_row(z: Any) -> Any:
        stored = [z.graph.constant(part) for part in (columns, coef, term.bias)]
        z = z.astype(np.float32)
        squared = np.square(z.astype(float) - term.centres).sum(axis=1)
        first = (-squared).argmax(axis=0)
        second = np.where(np.arange(cells) == first, -np.inf, -squared).argmax(axis=0)
        share = (squared[first].clip(1e-12) / squared[second].clip(1e-12)) ** 2 / 2
        nearest, other = (
            values_of_row(term.kernel, z, stored[0][cell]) @ stored[1][cell] + stored[2][cell]
            for cell in (first, second)
        )
        return nearest + share * (other - nearest)

    return by_row(of_row, Z)


def _pairwise(svm: FittedSVM, X: Any) -> Any:
    if not len(svm.support_vectors):
        return 0 * X[:, :1] + svm.bias
    values = kernel_values(svm.kernel, X, svm.support_vectors)
    return svm.decisions(lambda vectors, coef: values[:, vectors] @ coef)


def _probabilities(calibration: Calibration, decisions: Any, classes: int) -> Any:
    # For each class and each of its rivals: their pair, and 1 if the class is the first of it.
    order, count = np.argsort(np.concatenate(pair_places(classes))).reshape(classes, -1), decisions.shape[1]
    pairs, signs = order % count, np.where(order < count, 1, -1)
    log_odds = (decisions * calibration.slope + calibration.intercept).clip(-300, 300)
    shares = calibration.adjusted(_normalised(1 / (1 + np.exp(log_odds[:, pairs] * -signs).sum(axis=2))))
    if not calibration.follows_votes:
        return shares
    votes = ((decisions >= 0)[:, pairs] == (signs > 0)).sum(axis=2)
    sums = (decisions[:, pairs] * signs).sum(axis=2)
    return led_by((votes + sums / (3 * (abs(sums) + 1))).argmax(axis=1), shares)


def _normalised(shares: Any) -> Any:
    return shares / shares.sum(axis=1, keepdims=True)
