"""How one member of a model is stored in a model file."""

import logging
from dataclasses import fields
from typing import Any

from kernrec_core.catalog import component_class, component_names, require_installed, source_digest
from kernrec_core.errors import InputError
from kernrec_core.kernel import Kernel
from kernrec_core.parameters import parameter_names
from kernrec_plugins.learned_kernel import (
    Bins,
    Coordinates,
    LearnedModel,
    LinearTerm,
    LocalTerm,
    LogisticLoss,
    Loss,
    SquaredLoss,
)
from kernrec_plugins.models.model import LearnedMember, LinearMember, Member, SVMMember
from kernrec_plugins.preprocessing import Scaling
from kernrec_plugins.svm import Calibration, Candidate, FittedSVM, MeanCorrection


def described(member: Member) -> dict[str, Any]:
    """The member as JSON values and NumPy arrays."""
    common = {"candidate": member.candidate.key(), "weight": member.weight}
    if isinstance(member, LearnedMember):
        return {
            "kind": "learned",
            **common,
            "model": described_terms(member.model),
            "loss": vars(member.loss),
        }
    if isinstance(member, LinearMember):
        parts = {"coef": member.coef, "intercept": member.intercept, "loss": vars(member.loss)}
        return {"kind": "linear", **common, "scaling": vars(member.scaling), **parts}
    return {
        "kind": "svm",
        **common,
        **_described_kernel(member.candidate, member.svm.kernel),
        "scaling": vars(member.scaling),
        "svm": _stored_fields(member.svm),
        "calibration": vars(member.calibration),
    }


def restored(path: object, stored: dict[str, Any]) -> Member:
    """The member that `described` gave `stored` for. `path` names the file in messages."""
    if (kind := stored["kind"]) not in ("svm", "learned", "linear"):
        raise InputError(
            f"{path} holds a member of the kind {kind!r}, from a newer kernrec. "
            "Upgrade kernrec, or fit the model again."
        )
    candidate, weight = (
        _restored_kernel(path, stored["candidate"], stored.get("learned", {})),
        stored["weight"],
    )
    if kind == "learned":
        return LearnedMember(candidate, weight, restored_terms(path, stored["model"]), _loss(stored))
    scaling = Scaling(**stored["scaling"])
    if kind == "linear":
        return LinearMember(candidate, weight, scaling, stored["coef"], stored["intercept"], _loss(stored))
    calibration = (Calibration if candidate.epsilon is None else MeanCorrection)(**stored["calibration"])
    return SVMMember(candidate, weight, scaling, FittedSVM(candidate.kernel, **stored["svm"]), calibration)


def described_terms(model: LearnedModel) -> dict[str, Any]:
    """A learned kernel's model as JSON values and NumPy arrays."""
    terms = [
        _stored_fields(term)
        | _described_kernel(term.candidate, term.kernel)
        | {"coordinates": _stored_fields(term.coordinates)}
        for term in model.terms
    ]
    return _stored_fields(model) | {
        "bins": vars(model.bins),
        "terms": terms,
        "linear": model.linear and vars(model.linear),
    }


def restored_terms(path: object, stored: dict[str, Any]) -> LearnedModel:
    """The model that `described_terms` gave `stored` for."""
    terms = []
    for term in stored["terms"]:
        candidate = _restored_kernel(path, term.pop("candidate"), term.pop("learned"))
        terms.append(LocalTerm(candidate, candidate.kernel, Coordinates(**term.pop("coordinates")), **term))
    linear = stored["linear"] and LinearTerm(**stored["linear"])
    parts: dict[str, Any] = {"bins": Bins(**stored["bins"]), "terms": terms, "linear": linear}
    return LearnedModel(**stored | parts)


def _loss(stored: dict[str, Any]) -> Loss:
    return (LogisticLoss if "classes" in stored["loss"] else SquaredLoss)(**stored["loss"])


def _stored_fields(fitted: Any) -> dict[str, Any]:
    """Not what it caches, and not its kernel, which is stored by name."""
    names = (field.name for field in fields(fitted))
    return {name: getattr(fitted, name) for name in names if name not in ("kernel", "positions")}


def _described_kernel(candidate: Candidate, kernel: Kernel) -> dict[str, Any]:
    name = candidate.name
    if name not in component_names("kernels") or component_class("kernels", name) is not type(kernel):
        raise InputError(
            f"A model file names its kernels, but {name} is not installed under any name. "
            "Write it as a plugin (see docs/plugins.md), or pickle the estimator instead."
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
