"""The knowledge base: what was measured on known data sets. Reading it needs only NumPy."""

from typing import TYPE_CHECKING

from kernrec_core.lazy import import_on_use

if TYPE_CHECKING:
    from kernrec_plugins.knowledge.base import FILE_NAME, Knowledge, KnowledgeLike, file_of, merged
    from kernrec_plugins.knowledge.codec import rounded
    from kernrec_plugins.knowledge.export import export_program
    from kernrec_plugins.knowledge.keys import canonical, component_key, source_key
    from kernrec_plugins.knowledge.ranks import RankScaler
    from kernrec_plugins.knowledge.records import (
        EXPERIMENT,
        META_FEATURES,
        Batch,
        Contents,
        KnownDataset,
        Listing,
        Result,
        batches_of,
    )
    from kernrec_plugins.knowledge.results import MetaFeatures, Results
    from kernrec_plugins.knowledge.resumable import count_pending, run_resumably
    from kernrec_plugins.knowledge.sqlite import Store, contents_of, only_writer, open_store
else:
    __getattr__ = import_on_use(__name__)
