"""How a model's members, and their kernels, are stored in a model file."""

from dataclasses import fields, is_dataclass
from typing import Any

from kernrec_core.catalog import component_class, component_names, require_installed, source_digest
from kernrec_core.errors import InputError
from kernrec_core.kernel import Kernel
from kernrec_core.parameters import parameter_names
from kernrec_core.terminal import log
from kernrec_plugins.learned_kernel import (
    Bins,
    Coordinates,
    KernelTerm,
    LearnedModel,
    LinearTerm,
    LogisticLoss,
    Loss,
    SquaredLoss,
)
from kernrec_plugins.models.model import LearnedMember, LinearMember, Member, SVMMember
from kernrec_plugins.preprocessing import Scaling
from kernrec_plugins.svm import Calibration, Candidate, FittedSVM, MeanCorrection

_KINDS = {SVMMember: "svm", LearnedMember: "learned", LinearMember: "linear"}
_NOT_STORED = ("kernel", "positions")  # a kernel is stored as its candidate, and what it `learned`


def described(part: Any) -> Any:
    """Any part of a model as JSON values and NumPy arrays. Of a dataclass, that is its fields."""
    if isinstance(part, Candidate):
        return part.key()
    if isinstance(part, list | tuple):
        return [described(each) for each in part]
    if not is_dataclass(part):
        return part
    stored: dict[str, Any] = {"kind": _KINDS[type(part)]} if isinstance(part, Member) else {}
    if isinstance(part, SVMMember | KernelTerm):
        kernel = part.svm.kernel if isinstance(part, SVMMember) else part.kernel
        stored["learned"] = _learned_by(kernel, part.candidate.name)
    names = (field.name for field in fields(part) if field.name not in _NOT_STORED)
    return stored | {name: described(getattr(part, name)) for name in names}


def restored(path: object, stored: dict[str, Any]) -> Member:
    """The member that `described` gave `stored` for. `path` names the file in messages."""
    if (kind := stored["kind"]) not in _KINDS.values():
        raise InputError(
            f"{path} holds a member of the kind {kind!r}, from a newer kernrec. "
            "Upgrade kernrec, or fit the model again."
        )
    candidate = _restored_kernel(path, stored["candidate"], stored.get("learned", {}))
    weight = stored["weight"]
    if kind == "learned":
        return LearnedMember(candidate, weight, restored_terms(path, stored["model"]), _loss(stored))
    scaling = Scaling(**stored["scaling"])
    if kind == "linear":
        return LinearMember(candidate, weight, scaling, stored["coef"], stored["intercept"], _loss(stored))
    calibration = (Calibration if candidate.epsilon is None else MeanCorrection)(**stored["calibration"])
    return SVMMember(candidate, weight, scaling, FittedSVM(candidate.kernel, **stored["svm"]), calibration)


def restored_terms(path: object, stored: dict[str, Any]) -> LearnedModel:
    """The learned kernel's model that `described` gave `stored` for."""
    terms = []
    for term in stored["terms"]:
        candidate = _restored_kernel(path, term.pop("candidate"), term.pop("learned"))
        terms.append(KernelTerm(candidate, candidate.kernel, Coordinates(**term.pop("coordinates")), **term))
    linear = stored["linear"] and LinearTerm(**stored["linear"])
    parts: dict[str, Any] = {"bins": Bins(**stored["bins"]), "terms": terms, "linear": linear}
    return LearnedModel(**stored | parts)


def _loss(stored: dict[str, Any]) -> Loss:
    return (LogisticLoss if "classes" in stored["loss"] else SquaredLoss)(**stored["loss"])


def _learned_by(kernel: Kernel, name: str) -> dict[str, Any]:
    if name not in component_names("kernels") or component_class("kernels", name) is not type(kernel):
        raise InputError(
            f"A model file names its kernels, but {name} is not installed under any name. "
            "Write it as a plugin (see docs/plugins.md), or pickle the estimator instead."
        )
    given = parameter_names(type(kernel))
    return {attribute: value for attribute, value in vars(kernel).items() if attribute not in given}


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
        log.warning(
            f"The plugin of the kernel {key['kernel']!r} has changed since {path} was fitted. "
            "If its values have changed too, fit the model again."
        )
    vars(candidate.kernel).update(learned)
    return candidate
