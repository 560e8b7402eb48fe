"""The knowledge base: what was measured on known data sets. Reading it needs only NumPy."""

from kernrec_plugins.knowledge.base import Knowledge, KnowledgeLike
from kernrec_plugins.knowledge.records import KnownDataset
from kernrec_plugins.knowledge.results import MetaFeatures, Results

__all__ = ["Knowledge", "KnowledgeLike", "KnownDataset", "MetaFeatures", "Results"]
