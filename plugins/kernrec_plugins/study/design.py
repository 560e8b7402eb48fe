"""The part of a recipe that says what a study compares, and the cells that follow from it."""

import math
from dataclasses import dataclass
from itertools import permutations, product
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from kernrec_core.catalog import component_class, offer
from kernrec_core.errors import suggest
from kernrec_core.parameters import parameter_names
from kernrec_core.recipes.choices import Choice, ManyOf
from kernrec_core.recipes.fields import Count, Number, Positive, Seed, Several, Share, Text
from kernrec_core.recipes.section import Section, refusal
from kernrec_plugins.study.comparators.pickers import Oracle

#: Stands for every family of meta-features together.
ALL = "all"
MULTI_LABEL = "multi_label"
PARTS = ("selector", "learner", "classifier")

#: The names that people see, from the most lenient to the strictest.
VALIDATIONS = {"jackknife": "jackknife", "families": "families held out"}

Validation = Literal["jackknife", "families"]
Selectors = Annotated[list[Choice | None], ManyOf("selectors", none=True)]
Learners = Annotated[list[Choice], ManyOf("learners")]
Comparators = Annotated[list[Choice], ManyOf("comparators")]
Classifiers = Annotated[list[Choice], ManyOf("classifiers")]

_COMPARATORS = "single_label ali_ksm mkl_poly mkl_rbf default_rbf best_constant random oracle"


@dataclass(frozen=True)
class Method:
    """A comparator, or else a multi-label recommender. `meta_features` is empty where there is no choice."""

    meta_features: str = ""
    selector: Choice | None = None
    learner: Choice | None = None
    classifier: Choice | None = None
    comparator: Choice | None = None

    @property
    def name(self) -> str:
        return self.comparator.label if self.comparator else MULTI_LABEL

    @property
    def is_oracle(self) -> bool:
        return self.comparator is not None and isinstance(self.comparator.build(), Oracle)

    @property
    def from_plugins(self) -> set[Choice]:
        """Its components that are not built in, meta-features apart."""
        parts = (self.selector, self.learner, self.classifier, self.comparator)
        return {choice for choice in parts if choice and not _is_built_in(choice)}

    def part(self, name: str) -> str:
        """The label of one of `PARTS`; empty for a comparator."""
        choice = getattr(self, name)
        return "" if self.comparator else choice.label if choice else "none"

    def beside(self, other: "Method") -> str:
        """What to call it in a test against `other`: a comparator's name, or the parts that differ."""
        if self.comparator or other.comparator:
            return self.name
        changes = self.changes_from(other)
        if self.classifier and not other.classifier:
            changes.append(f"classifier {self.classifier.label}")
        return ", ".join(changes)

    def changes_from(self, other: "Method") -> list[str]:
        """The parts in which this recommender differs, in words. Some learners need no classifier."""
        parts = [part for part in PARTS if part != "classifier" or (self.classifier and other.classifier)]
        changes = [f"{part} {self.part(part)}" for part in parts if self.part(part) != other.part(part)]
        return [f"meta-features {self.meta_features}"] * (self.meta_features != other.meta_features) + changes


class Cell(NamedTuple):
    """One method, validated in one way: a row of `summary.csv`."""

    beta: float
    validation: str
    method: Method


class Sensitivity(Section):
    """Alternatives to the first selector, learner and classifier, which are tried one at a time."""

    meta_features: Several[Text] | None = None
    """The study's families to average over, or `all` for them together. Default: `all`."""
    selectors: Selectors | None = None
    """Selectors to try; `none` keeps every meta-feature."""
    learners: Learners | None = None
    """Multi-label learners to try."""
    classifiers: Classifiers | None = None
    """Base classifiers to try."""


class StudyDesign(Section):
    """The recommenders, which are every combination of the lists below, and what they are compared with."""

    kernels: Annotated[list[Choice], ManyOf("kernels")] = Field("paper", validate_default=True)
    """The kernels to choose from."""
    meta_features: Annotated[list[Choice], ManyOf("meta_features")] = Field("paper", validate_default=True)
    """Each family is tried alone, and all are tried together."""
    selectors: Selectors = Field("relief", validate_default=True)
    """Feature selectors; `none` keeps every meta-feature."""
    learners: Learners = Field("clr", validate_default=True)
    """Multi-label learners."""
    classifiers: Classifiers = Field({"random_forest": {"n_estimators": 10}}, validate_default=True)
    """Base classifiers, for the learners that take one."""
    betas: Several[Share] = Field([0.01, 0.1, 0.15])
    """How much AUC a saving in cost by a factor of `log_base` is worth."""
    alpha: Annotated[Share, Field(gt=0, lt=1)] = 0.05
    """The level of the tests that find the applicable kernels, and of those that compare methods."""
    validations: Several[Validation] = Field(["jackknife", "families"])
    """Hold out one data set at a time, as the paper does, or whole families of data sets."""
    family_folds: Annotated[Count, Field(ge=2)] = 10
    """The number of folds that the families are dealt into."""
    comparators: Comparators = Field(_COMPARATORS.split(), validate_default=True)
    """Other ways to choose a kernel."""
    sensitivity: Sensitivity | None = None
    """Alternatives to try one at a time."""
    seeds: Several[Seed] | None = None
    """Deal the families and fit the estimators once with each, and average. Default: the recipe's seed."""

    C: Positive = 1.0
    """The cost of a margin violation, for the SVM of every kernel."""
    scaling: Text = "standard"
    """How the SVMs' input columns are scaled; `none` leaves numbers as they are."""
    meta_feature_scaling: Literal["rank", "none"] = "rank"
    """Whether each meta-feature is replaced by its rank among the training data sets."""
    log_base: Annotated[Number, Field(gt=1)] | Literal["e"] = 10.0
    """The base of the logarithm of cost in ARR."""
    fill_empty: bool = True
    """Whether an empty recommendation gets its best-scored kernel. Otherwise it is a miss."""
    single_label_hit: Literal["applicable", "best"] = "applicable"
    """What a single-label method must pick to hit. `best` is the paper's rule; it spares the baselines."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.kernels) < 2:
            raise refusal([(("kernels",), "A study needs at least two kernels to choose from. Add one.")])
        for key in ("betas", "validations", "seeds"):
            if len(set(values := getattr(self, key) or ())) < len(values):
                raise refusal([((key,), "A value is listed twice. Remove one.")])
        known = [*(family.label for family in self.meta_features), ALL]
        for name in (self.sensitivity and self.sensitivity.meta_features) or ():
            if name not in known:
                text = f"{name!r} is not among the study's meta_features. {suggest(name, known)}"
                raise refusal([(("sensitivity", "meta_features"), text)])
        for choice in self.comparators:
            built = choice.build()
            if not (isinstance(built, Oracle) or hasattr(built, "rank") or hasattr(built, "measure")):
                text = f"{choice.name!r} has neither `rank` nor `measure`. Give its class one of them."
                raise refusal([(("comparators",), text)])
        return self

    @property
    def feature_sets(self) -> list[str]:
        """Each family's label; the last entry stands for all of them."""
        labels = [family.label for family in self.meta_features]
        return labels if len(labels) == 1 else [*labels, ALL]

    @property
    def families_needed(self) -> list[Choice]:
        """The study's own families of meta-features, and then those that comparators read."""
        read = [getattr(choice.build(), "meta_features", None) or () for choice in self.comparators]
        others = [Choice("meta_features", name) for names in read for name in names]
        return list(dict.fromkeys([*self.meta_features, *others]))

    @property
    def builders(self) -> list[Choice]:
        """The comparators that have to be measured on each data set."""
        return [choice for choice in self.comparators if hasattr(choice.build(), "measure")]

    @property
    def recommenders(self) -> list[Method]:
        combinations = product(self.selectors, self.learners, self.classifiers, self.feature_sets)
        return list(dict.fromkeys(_recommender(features, *parts) for *parts, features in combinations))

    @property
    def lead(self) -> Method:
        """The recommender that stands for the study. It is fixed by the recipe, not chosen by its results."""
        return _recommender(self.feature_sets[-1], self.selectors[0], self.learners[0], self.classifiers[0])

    @property
    def strictest(self) -> str:
        """The validation to quote when only one is."""
        return "families" if "families" in self.validations else "jackknife"

    def per_decade(self, beta: float) -> float:
        """The beta that gives the same ARR with a logarithm of base 10."""
        return beta / math.log10(math.e if self.log_base == "e" else self.log_base)

    def needed_kernels(self, comparator: Choice) -> dict[str, str | None]:
        """The label that serves for each kernel it needs: that very one, or else the first of that name."""
        labels = {k.name: k.label for k in reversed(self.kernels)} | {k.label: k.label for k in self.kernels}
        return {name: labels.get(name) for name in getattr(comparator.build(), "needs_kernels", ())}

    @property
    def rivals(self) -> list[Method]:
        """The comparators that have an answer among these kernels."""
        methods = []
        for choice in self.comparators:
            if all(self.needed_kernels(choice).values()):
                has_choice = getattr(choice.build(), "meta_features", ()) is None
                feature_sets = self.feature_sets if has_choice else [""]
                methods += [Method(features, comparator=choice) for features in feature_sets]
        return methods

    def rivals_of(self, method: Method) -> list[Method]:
        """Each comparator once, on this recommender's meta-features where it has a choice."""
        return [rival for rival in self.rivals if rival.meta_features in ("", method.meta_features)]

    def variants(self, part: str) -> dict[str, list[Method]]:
        """For the first choice of one of `PARTS` and each alternative, the recommenders to average over."""
        alternatives = getattr(self.sensitivity, f"{part}s", None)
        if not (self.sensitivity and alternatives):
            return {}
        first = {name: getattr(self, f"{name}s")[0] for name in PARTS}
        names = self.sensitivity.meta_features or [ALL]
        feature_sets = dict.fromkeys(self.feature_sets[-1] if name == ALL else name for name in names)
        variants = {}
        for choice in (first[part], *alternatives):
            methods = [_recommender(features, **first | {part: choice}) for features in feature_sets]
            variants[methods[0].part(part)] = methods
        return variants if len(variants) > 1 else {}

    @property
    def methods(self) -> list[Method]:
        varied = [method for part in PARTS for methods in self.variants(part).values() for method in methods]
        return list(dict.fromkeys([*self.recommenders, *self.rivals, *varied]))

    @property
    def against_comparators(self) -> list[tuple[Method, Method]]:
        """Each recommender beside each comparator but the oracle."""
        return [(m, rival) for m in self.recommenders for rival in self.rivals_of(m) if not rival.is_oracle]

    @property
    def against_lead(self) -> list[tuple[Method, Method]]:
        """Each recommender that differs from the lead in one part, beside the lead."""
        lead = self.lead
        return [(m, lead) for m in self.methods if not m.comparator and len(m.changes_from(lead)) == 1]

    @property
    def against_built_in(self) -> list[tuple[Method, Method]]:
        """Each method with a plugin's component, beside each that has a built-in one in its place."""
        own = {family.label for family in self.meta_features if not _is_built_in(family)}

        def challenges(ours: Method, theirs: Method) -> bool:
            families = {ours.meta_features, theirs.meta_features} - {""}
            if ours.comparator or theirs.comparator:
                alike = bool(ours.comparator and theirs.comparator) and len(families) < 2
            else:
                alike = len(ours.changes_from(theirs)) == 1
            if alike and len(families) == 2:
                return ours.meta_features in own and theirs.meta_features not in {*own, ALL}
            return alike and not theirs.is_oracle and ours.from_plugins > theirs.from_plugins

        return [pair for pair in permutations(self.methods, 2) if challenges(*pair)]


def _is_built_in(choice: Choice) -> bool:
    return offer(choice.kind, choice.name).built_in


def _recommender(features: str, selector: Any, learner: Any, classifier: Any) -> Method:
    takes_base = "base" in parameter_names(component_class(learner.kind, learner.name))
    needs_base = takes_base and "base" not in learner.params
    return Method(features, selector, learner, classifier if needs_base else None)
