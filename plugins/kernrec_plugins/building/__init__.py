"""Measure data sets, and fill a knowledge base with the results."""

from kernrec_core.hookspecs import Components, hookimpl


@hookimpl
def kernrec_steps() -> Components:
    return {"knowledge": f"{__name__}.step:KnowledgeStep"}
