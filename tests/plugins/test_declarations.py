"""Components take their parameters' descriptions and checks from their declarations."""

import inspect
import re

import pytest

from kernrec_core import InputError, component
from kernrec_core.catalog import component_class, component_names, offer

KINDS = ("kernels", "meta_features", "learners", "selectors", "classifiers")
BUILT_IN = [(kind, name) for kind in KINDS for name in component_names(kind) if offer(kind, name).built_in]


@pytest.mark.parametrize(("kind", "name"), BUILT_IN)
def test_the_docstring_describes_every_parameter_with_its_default(kind, name):
    cls = component_class(kind, name)
    for parameter in inspect.signature(cls).parameters.values():
        entry = re.search(rf"(?m)^{parameter.name} : .*(optional|default=(.*))\n +\S", inspect.getdoc(cls))
        assert eval(entry[2] or "None") == parameter.default
        assert "Annotated" not in str(parameter)


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("rbf", {"width": None}, "width must be"),
        ("linear", {"gamma": 0}, "gamma must be"),
        ("wave", {"width": 2, "theta": 1}, "width and theta"),
        ("circular", {"width": 2, "sigma": 1}, "width and sigma"),
        ("circular", {"printed": "yes"}, "printed cannot be"),
        ("sigmoid", {"coef0": float("nan")}, "coef0 must be"),
    ],
)
def test_own_and_inherited_fields_are_checked(name, params, message):
    with pytest.raises(InputError, match=message):
        component("kernels", name, **params)
