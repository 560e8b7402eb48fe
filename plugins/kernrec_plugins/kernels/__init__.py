"""The eleven kernels of Zhang and Song (2015), two for learned scalings, and two for fingerprints.

The paper gives no parameters. Here most kernels take a `width` w relative to s, the root mean squared
distance between training rows, so that the defaults suit any table. An absolute parameter replaces it.
"""

from typing import TYPE_CHECKING

from kernrec_core.hookspecs import Components, hookimpl
from kernrec_core.lazy import import_on_use

if TYPE_CHECKING:
    from kernrec_plugins.kernels.manhattan import Manhattan
else:
    __getattr__ = import_on_use(__name__)


@hookimpl
def kernrec_kernels() -> Components:
    return {
        "linear": f"{__name__}.dot_product:Linear",
        "polynomial": f"{__name__}.dot_product:Polynomial",
        "rbf": f"{__name__}.radial:RBF",
        "sigmoid": f"{__name__}.dot_product:Sigmoid",
        "laplace": f"{__name__}.radial:Laplace",
        "multiquadric": f"{__name__}.radial:Multiquadric",
        "rational_quadratic": f"{__name__}.radial:RationalQuadratic",
        "spherical": f"{__name__}.geostatistical:Spherical",
        "spline": f"{__name__}.spline:Spline",
        "wave": f"{__name__}.geostatistical:Wave",
        "circular": f"{__name__}.geostatistical:Circular",
        "manhattan": f"{__name__}.manhattan:Manhattan",
        "matern32": f"{__name__}.radial:Matern32",
        "tanimoto": f"{__name__}.fingerprints:Tanimoto",
        "chi2": f"{__name__}.fingerprints:Chi2",
    }
