"""The public names of the knowledge base."""

from kernrec_plugins.knowledge import Knowledge, KnowledgeLike, KnownDataset, MetaFeatures, Results

__all__ = ["Knowledge", "KnowledgeLike", "KnownDataset", "MetaFeatures", "Results"]
