"""How one member of a model is stored in a model file."""

import logging
from typing import Any

from kernrec_core.catalog import component_class, component_names, require_installed, source_digest
from kernrec_core.errors import InputError
from kernrec_core.kernel import Kernel
from kernrec_core.parameters import parameter_names
from kernrec_plugins.models.model import LearnedMember, LinearMember, Member, Model, SVMMember
from kernrec_plugins.preprocessing import Scaling
from kernrec_plugins.svm import Calibration, Candidate, FittedSVM


def described(member: Member) -> dict[str, Any]:
    """The member as JSON values and NumPy arrays."""
    if isinstance(member, LearnedMember):
        terms = [
            _without_kernel(term)
            | _described_kernel(term.candidate, term.kernel)
            | {"coordinates": vars(term.coordinates)}
            for term in member.model.terms
        ]
        model = vars(member.model) | {"bins": vars(member.model.bins), "terms": terms}
        return {
            "kind": "learned",
            "candidate": member.candidate.key(),
            "weight": member.weight,
            "model": model,
        }
    if isinstance(member, LinearMember):
        return vars(member) | {
            "kind": "linear",
            "candidate": member.candidate.key(),
            "scaling": vars(member.scaling),
        }
    return {
        "kind": "svm",
        **_described_kernel(member.candidate, member.svm.kernel),
        "weight": member.weight,
        "scaling": vars(member.scaling),
        "svm": _without_kernel(member.svm),
        "calibration": vars(member.calibration),
    }


def restored(path: object, stored: dict[str, Any]) -> Member:
    """The member that `described` gave `stored` for. `path` names the file in messages."""
    if stored["kind"] == "learned":
        return _restored_learned(path, stored)
    if stored["kind"] == "linear":
        candidate, scaling = _restored_kernel(path, stored["candidate"], {}), Scaling(**stored["scaling"])
        return LinearMember(candidate, stored["weight"], scaling, stored["coef"], stored["intercept"])
    if stored["kind"] != "svm":
        raise InputError(
            f"{path} holds a member of the kind {stored['kind']!r}, from a newer kernrec. "
            "Upgrade kernrec, or fit the model again."
        )
    candidate = _restored_kernel(path, stored["candidate"], stored["learned"])
    svm = FittedSVM(candidate.kernel, **stored["svm"])
    return SVMMember(
        candidate, stored["weight"], Scaling(**stored["scaling"]), svm, Calibration(**stored["calibration"])
    )


def fits(member: Member, model: Model) -> bool:
    """Whether the member's arrays have the sizes that the model's classes and columns call for."""
    if isinstance(member, LearnedMember):
        return member.model.fits(len(model.columns.names), model.loss.width)
    if isinstance(member, LinearMember):
        return member.coef.shape == (len(model.encoder.sources), *member.intercept.shape)
    pairs, knots = len(model.classes) * (len(model.classes) - 1) // 2, member.scaling.knots
    knots_fit = knots is None or (knots.ndim == 2 and len(knots) <= len(model.encoder.sources))
    return knots_fit and member.svm.bias.shape == member.calibration.slope.shape == (pairs,)


def _restored_learned(path: object, stored: dict[str, Any]) -> LearnedMember:
    from kernrec_plugins.learned_kernel import Bins, Coordinates, LearnedModel, LocalTerm

    terms = []
    for term in stored["model"]["terms"]:
        candidate = _restored_kernel(path, term.pop("candidate"), term.pop("learned"))
        terms.append(LocalTerm(candidate, candidate.kernel, Coordinates(**term.pop("coordinates")), **term))
    model = LearnedModel(**stored["model"] | {"bins": Bins(**stored["model"]["bins"]), "terms": terms})
    return LearnedMember(_restored_kernel(path, stored["candidate"], {}), stored["weight"], model)


def _without_kernel(fitted: Any) -> dict[str, Any]:
    return {field: value for field, value in vars(fitted).items() if field != "kernel"}


def _described_kernel(candidate: Candidate, kernel: Kernel) -> dict[str, Any]:
    name = candidate.name
    if name not in component_names("kernels") or component_class("kernels", name) is not type(kernel):
        raise InputError(
            f"A model file names its kernels, but {name} is not installed under any name. "
            "Offer it through a plugin, or pickle the classifier instead."
        )
    given = parameter_names(type(kernel))
    learned = {attribute: value for attribute, value in vars(kernel).items() if attribute not in given}
    return {"candidate": candidate.key(), "learned": learned}


def _restored_kernel(path: object, key: dict[str, Any], learned: dict[str, Any]) -> Candidate:
    """A candidate whose kernel is fitted."""
    require_installed("kernels", key["kernel"], path)
    candidate = Candidate.from_key(key)
    if candidate.kernel.version != key["version"]:
        raise InputError(
            f"{path} was fitted with version {key['version']} of the kernel {key['kernel']!r}, but version "
            f"{candidate.kernel.version} is installed. Install that version, or fit the model again."
        )
    if key.get("source") != source_digest(type(candidate.kernel)):
        logging.getLogger("kernrec").warning(
            f"The plugin of the kernel {key['kernel']!r} has changed since {path} was fitted. "
            "If its values have changed too, fit the model again."
        )
    vars(candidate.kernel).update(learned)
    return candidate
