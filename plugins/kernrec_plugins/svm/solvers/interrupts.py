"""Lets Ctrl-C through to compiled code, which otherwise runs on until it returns."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic
def _check_signals(typing_context: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        python = context.get_python_api(builder)
        check = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(ir.IntType(32), []), "PyErr_CheckSignals"
        )
        gil = python.gil_ensure()
        raised = builder.call(check, [])
        python.gil_release(gil)
        with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, raised)):
            context.call_conv.return_exc(builder)
        return context.get_dummy_value()

    return types.none(), generate


#: Call from compiled code only: runs Python's signal handlers and passes on whatever they raise.
check_signals: Any = _check_signals
