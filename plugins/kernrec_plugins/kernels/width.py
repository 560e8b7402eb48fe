"""The parameters that most kernels share: a relative `width`, and an absolute one to use in its place."""

from dataclasses import fields
from typing import Annotated, ClassVar

from kernrec_core.errors import InputError
from kernrec_core.kernel import Kernel
from kernrec_core.parameters import require_number, require_positive
from kernrec_plugins.declarations import check_fields, declared


def _require_size(name: str, value: float) -> None:
    require_positive(name, value)
    require_number(name, value, 1e-100, 1e100)  # so that it can be squared


Absolute = Annotated[float, _require_size] | None


@declared()
class WidthKernel(Kernel):
    """A kernel with a `width`. A subclass adds one `Absolute` field, and takes its entry from this list.

    Parameters
    ----------
    width : float, default=1.0
        w, which multiplies the scale that is learned from the training rows.
    gamma : float, optional
        The absolute scale, in place of `width`.
    sigma : float, optional
        The absolute scale, in place of `width`.
    theta : float, optional
        The absolute scale, in place of `width`.
    c : float, optional
        The absolute scale, in place of `width`.
    printed : bool, default=False
        Use the formula as the paper prints it.
    """

    width: Annotated[float, _require_size] = 1.0

    def __post_init__(self) -> None:
        check_fields(self)
        # Given both, one would be ignored.
        for field in fields(self):
            if field.type is Absolute and getattr(self, field.name) is not None and self.width != 1:
                raise InputError(f"width and {field.name} set the same thing. Give only one of them.")


@declared()
class SigmaKernel(WidthKernel):
    """A kernel of a distance over sigma, which is `_sigma_per_scale * scale_ * width` unless it is given."""

    sigma: Absolute = None

    _sigma_per_scale: ClassVar[float] = 1.0

    @property
    def _sigma(self) -> float:
        return self.sigma or self._sigma_per_scale * self.scale_ * self.width
