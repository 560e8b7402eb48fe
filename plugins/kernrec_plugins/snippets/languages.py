"""Write an SVM in each language."""

import re
import textwrap
from collections.abc import Iterable
from typing import Any

from kernrec_core.data.encoding import MAX_INDICATORS
from kernrec_core.errors import InputError
from kernrec_plugins.snippets.spelt_out import BUILT_IN, SpeltOut, is_built_in, wrapped
from kernrec_plugins.svm import Candidate

# Each scaling in scikit-learn, and its centre and spread in R.
_SCALINGS = {
    "standard": (", StandardScaler()", "mean(x)", "sqrt(mean((x - mean(x))^2))"),
    "range": (", MinMaxScaler((0, 2)), StandardScaler(with_std=False)", "mean(x)", "diff(range(x)) / 2"),
    "none": ("", "0", "1"),
}
_IMPORTS = {
    "scipy.sparse": "csr_matrix",
    "scipy.spatial.distance": "cdist",
    "sklearn.compose": "ColumnTransformer",
    "sklearn.datasets": "dump_svmlight_file",
    "sklearn.impute": "SimpleImputer",
    "sklearn.pipeline": "make_pipeline",
    "sklearn.preprocessing": "FunctionTransformer MaxAbsScaler MinMaxScaler OneHotEncoder StandardScaler",
    "sklearn.svm": "SVC SVR",
}
_LIBSVM_FLAGS = {"degree": "d", "gamma": "g", "coef0": "r", "C": "c", "epsilon": "p", "tol": "e"}
_R_NAMES = {"rbf": "radial", "C": "cost", "tol": "tolerance"}
_R = """\
library(e1071)

{numbers}
{categories}

fit_svm <- function(X, y) {{
  scales <- lapply(numbers, function(name) {{
    x <- X[[name]]
    fill <- if (all(is.na(x))) 0 else median(x, na.rm = TRUE)
    x[is.na(x)] <- fill
    spread <- {spread}
    function(new) (replace(new, is.na(new), fill) - {centre}) / if (spread > 0) spread else 1
  }})
  indicators <- lapply(categories, function(name) {{
    known <- head(names(sort(-table(as.character(X[[name]]), useNA = "ifany"))), {most})
    function(new) 1 * outer(match(as.character(new), known, 0), seq_along(known), "==")
  }})
  encode <- function(X) {{
    stopifnot(c(numbers, categories) %in% names(X))
    do.call(cbind, Map(function(f, name) f(X[[name]]), c(scales, indicators), c(numbers, categories)))
  }}
  model <- svm(encode(X), {y}, scale = FALSE,
               {arguments})
  function(X, ...) predict(model, encode(X), ...)
}}"""


def has_code(candidate: Candidate, language: str, table: Any) -> bool:
    """A kernel that LIBSVM lacks needs an `expression`: its own, since a subclass changes the formula."""
    is_writable = language == "sklearn" and hasattr(table.X, "columns")
    return (
        candidate.scaling in _SCALINGS
        and not candidate.balanced
        and (is_built_in(candidate) or (is_writable and "expression" in vars(type(candidate.kernel))))
    )


def require_code(candidates: Iterable[Candidate], language: str, table: Any) -> None:
    """Refuse, before any long work, if none of the candidates can be written."""
    if language == "r" and not hasattr(table.X, "columns"):
        raise InputError("--code r needs a dense table, and this one is sparse. Use sklearn or libsvm.")
    if not any(has_code(candidate, language, table) for candidate in candidates):
        own = ", or a kernel with an `expression` on a dense table" if language == "sklearn" else ""
        raise InputError(
            f"--code {language} can write none of these SVMs. It needs one of the kernels "
            f"{', '.join(BUILT_IN)}{own}; one of the scalings {', '.join(_SCALINGS)}; and no class weights."
        )


def code_for(svm: SpeltOut, language: str, source: Any) -> str:
    """`source` is the recipe's `data`, from which the SVM's table was read."""
    require_code([svm.candidate], language, svm.table)
    if language == "libsvm":
        return _libsvm(svm, source) + "\n"
    return (_r if language == "r" else _sklearn)(svm) + "\n"


def _sklearn(svm: SpeltOut) -> str:
    name, function, steps = svm.candidate.name, "", ["encode"]
    kernel = repr("poly" if name == "polynomial" else name)
    if not is_built_in(svm.candidate):
        *lines, value = svm.kernel.expression().splitlines()
        distances = ["d = cdist(A, B)"] if re.search(r"\bd\b", svm.kernel.expression()) else []
        body = textwrap.indent("\n".join([*distances, *lines, f"return {value}"]), "    ")
        kernel, function = "kernel", f"\n\ndef kernel(A, B):\n{body}\n\n\n"
        steps += ["MinMaxScaler(clip=True)"] * (name == "spline")
    arguments = ", ".join(f"{name}={value}" for name, value in {"kernel": kernel, **svm.parameters}.items())
    steps.append(f"{'SVR' if svm.regression else 'SVC'}({arguments})")
    usage = f"Call model.fit(X, y), with X a {'sparse matrix' if svm.is_sparse else 'pandas frame'}."
    body = f"{_encoder(svm)}\n{function}model = make_pipeline({', '.join(steps)})"
    return "\n".join([*svm.comment(usage), _with_imports(body)])


def _libsvm(svm: SpeltOut, source: Any) -> str:
    if source.path is None:
        raise InputError("--code libsvm converts a file, and this table is none. Use sklearn or r.")
    read = [repr(str(source.path)), *(f"{name}={value!r}" for name, value in source.read_options().items())]
    y = "table.y" if svm.regression else "np.unique(table.y, return_inverse=True)[1]"
    conversion = [
        "from kernrec_core import read_table\n",
        wrapped("table = read_table(", read, ")"),
        _encoder(svm),
        f"y = {y}",
        "dump_svmlight_file(encode.fit_transform(table.X), y, 'encoded.libsvm', zero_based=False)",
    ]
    flags = " ".join(f"-{_LIBSVM_FLAGS[name]} {value}" for name, value in svm.parameters.items())
    kind = f"-s {3 if svm.regression else 0} -t {list(BUILT_IN).index(svm.candidate.name)}"
    usage = "The first command encodes the table, so svm-scale is not needed. New rows need encode.transform."
    classes = [] if svm.regression else ["Classes are numbered from 0, in the order of their sorted text."]
    script = ["python3 - <<'END'", _with_imports("\n".join(conversion)), "END"]
    train = f"svm-train {kind} {flags} encoded.libsvm encoded.model"
    return "\n".join([*svm.comment(usage, *classes), *script, train])


def _r(svm: SpeltOut) -> str:
    _, centre, spread = _SCALINGS[svm.candidate.scaling]
    arguments = {
        "type": '"eps-regression"' if svm.regression else '"C-classification"',
        "kernel": f'"{_R_NAMES.get(svm.candidate.name, svm.candidate.name)}"',
        **svm.parameters,
    }
    body = _R.format(
        numbers=wrapped("numbers <- c(", map(_r_text, svm.numbers), ")"),
        categories=wrapped("categories <- c(", map(_r_text, svm.categories), ")"),
        centre=centre,
        spread=spread,
        most=MAX_INDICATORS,
        y="y" if svm.regression else "factor(y)",
        arguments=", ".join(f"{_R_NAMES.get(name, name)} = {value}" for name, value in arguments.items()),
    )
    usage = "model <- fit_svm(X, y) trains it on a data frame, and model(X) predicts."
    return "\n".join([*svm.comment(usage, "Read a file with check.names = FALSE, to keep its names."), body])


def _r_text(text: str) -> str:
    escaped = re.sub(r"[^ -~]", lambda m: f"\\U{{{ord(m[0]):x}}}", re.sub(r'(["\\])', r"\\\1", text))
    return f'"{escaped}"'


def _encoder(svm: SpeltOut) -> str:
    """Python that defines `encode`."""
    if svm.is_sparse:
        steps = "FunctionTransformer(with_32_bit_indices)" + ", MaxAbsScaler()" * svm.shrinks_sparse_columns()
        rebuilt = "    X = X.tocsr()\n    return csr_matrix((X.data, X.indices, X.indptr), X.shape)"
        return f"\ndef with_32_bit_indices(X):\n{rebuilt}\n\n\nencode = make_pipeline({steps})"
    rare = f", max_categories={MAX_INDICATORS + 1}" * svm.has_rare_categories
    parts = {
        "numbers": f"make_pipeline(SimpleImputer(strategy='median'){_SCALINGS[svm.candidate.scaling][0]})",
        "categories": f"OneHotEncoder(handle_unknown='ignore', sparse_output=False{rare})",
    }
    names = {kind: columns for kind in parts if (columns := getattr(svm, kind))}
    lists = [wrapped(f"{kind} = [", map(repr, columns), "]") for kind, columns in names.items()]
    entries = [f"    ({kind!r}, {parts[kind]}, {kind})," for kind in names]
    return "\n".join([*lists, "encode = ColumnTransformer([", *entries, "])"])


def _with_imports(body: str) -> str:
    lines = ["import numpy as np"] * ("np." in body)
    for module, names in _IMPORTS.items():
        if used := [name for name in names.split() if f"{name}(" in body]:
            lines.append(f"from {module} import {', '.join(used)}")
    return "\n".join([*lines, "", body])
