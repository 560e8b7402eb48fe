"""How one member of a model is stored in a model file."""

import logging
from typing import Any

from kernrec_core.catalog import component_class, component_names, require_installed, source_digest
from kernrec_core.errors import InputError
from kernrec_core.parameters import parameter_names
from kernrec_plugins.autosvc.model import Member, Model
from kernrec_plugins.svm.calibration import Calibration
from kernrec_plugins.svm.candidate import Candidate
from kernrec_plugins.svm.fitted import FittedSVM
from kernrec_plugins.svm.scaling import Scaling


def described(member: Member) -> dict[str, Any]:
    """The member as JSON values and NumPy arrays."""
    name, kernel = member.candidate.name, member.svm.kernel
    if name not in component_names("kernels") or component_class("kernels", name) is not type(kernel):
        raise InputError(
            f"A model file names its kernels, but {name} is not installed under any name. "
            "Offer it through a plugin, or pickle the classifier instead."
        )
    given = parameter_names(type(kernel))
    return {
        "kind": "svm",
        "candidate": member.candidate.key(),
        "learned": {attribute: value for attribute, value in vars(kernel).items() if attribute not in given},
        "weight": member.weight,
        "scaling": vars(member.scaling),
        "svm": {field: value for field, value in vars(member.svm).items() if field != "kernel"},
        "calibration": vars(member.calibration),
    }


def restored(path: object, stored: dict[str, Any]) -> Member:
    """The member that `described` gave `stored` for. `path` names the file in messages."""
    if stored["kind"] != "svm":
        raise InputError(
            f"{path} holds a member of the kind {stored['kind']!r}, from a newer kernrec. "
            "Upgrade kernrec, or fit the model again."
        )
    key = stored["candidate"]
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
    vars(candidate.kernel).update(stored["learned"])
    svm = FittedSVM(candidate.kernel, **stored["svm"])
    return Member(
        candidate, stored["weight"], Scaling(**stored["scaling"]), svm, Calibration(**stored["calibration"])
    )


def fits(member: Member, model: Model) -> bool:
    """Whether the member's arrays have the sizes that the model's classes and columns call for."""
    pairs, knots = len(model.classes) * (len(model.classes) - 1) // 2, member.scaling.knots
    knots_fit = knots is None or (knots.ndim == 2 and len(knots) <= len(model.encoder.sources))
    return knots_fit and member.svm.bias.shape == member.calibration.slope.shape == (pairs,)
