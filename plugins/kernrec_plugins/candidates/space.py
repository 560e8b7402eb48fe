"""What a user's `kernels`, `C` and `scaling` leave to be searched."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from kernrec_core.errors import InputError
from kernrec_core.parameters import require_choice, require_positive
from kernrec_core.registry import preset
from kernrec_plugins.candidates.shortlist import Suggestion
from kernrec_plugins.preprocessing import SCALINGS
from kernrec_plugins.svm import Candidate, candidates_for


@dataclass(frozen=True)
class Space:
    """The kernels to choose from, and the values of C and the scaling if the user has set them."""

    kernels: Sequence[Candidate]
    Cs: Sequence[float] = ()  # ascending
    scaling: str | None = None

    @classmethod
    def of(cls, kernels: Any, C: Any, scaling: str | None) -> "Space":
        """From the parameters of `AutoSVC`."""
        require_choice("scaling", scaling, (None, *SCALINGS))
        listed = isinstance(C, Iterable) and not isinstance(C, str)
        Cs: list[Real] = list(C) if listed else [] if C is None else [C]
        if listed and not Cs:
            raise InputError("The list of values for C is empty. Give at least one, or leave C out.")
        for value in Cs:
            require_positive("C", value)
        return cls(candidates_for(kernels), sorted(set(map(float, Cs))), scaling)

    @property
    def narrowed_by(self) -> list[str]:
        """The options that leave out a part of the default search. Naming the default kernels does not."""
        lacks_kernels = not {kernel.label for kernel in self.kernels} >= set(preset("kernels"))
        given = {"kernels": lacks_kernels, "C": bool(self.Cs), "scaling": self.scaling is not None}
        return [name for name, is_given in given.items() if is_given]

    @property
    def is_free(self) -> bool:
        """Whether the search chooses both C and the scaling."""
        return not self.Cs and self.scaling is None

    @property
    def only_svm(self) -> Candidate | None:
        """The one SVM that is left, if the user has set everything that a search would vary."""
        if len(self.kernels) != 1 or len(self.Cs) != 1:
            return None
        [kernel] = self.kernels
        if kernel.changed_params or (self.scaling and kernel.widened(2) is None):
            return replace(kernel, C=self.Cs[0], scaling=self.scaling or "standard")
        return None

    def within(self, suggestions: Iterable[Suggestion], unit_of_C: float = 1.0) -> Iterator[Suggestion]:
        """The suggestions with the user's settings in place of their own, without those that then repeat."""
        if self.is_free and unit_of_C == 1:
            yield from suggestions
            return
        seen = set()
        for suggestion in suggestions:
            first = suggestion.path[0]
            # Balancing changes C for each class, so it is not tried on a C that the user has set.
            balanced = first.balanced and not self.Cs
            first = replace(first, scaling=self.scaling or first.scaling, balanced=balanced)
            if self.is_free or (first.label, first.scaling, first.balanced) not in seen:
                seen.add((first.label, first.scaling, first.balanced))
                Cs = self.Cs or [candidate.C * unit_of_C for candidate in suggestion.path]
                yield replace(suggestion, path=[replace(first, C=C) for C in Cs])
