"""`AutoSVC` beside `LinearSVC` on TF-IDF tables of real text.

    python benchmarks/sparse_text.py [DATA_DIR]

The texts are the first 40 words of the distinct docstrings in installed libraries, and a text's class is its
library or its subpackage. DATA_DIR adds cnae-9, which holds word counts. Half of each table, and at most
5,000 rows, are for training. Times are CPU seconds on one thread.
"""

import re
import sys
import time
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from corpus import entries, print_row
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from kernrec_core import AutoSVC

LIBRARIES = ("numba", "numpy", "pandas", "scipy", "sklearn")
DOCSTRING = re.compile(r':\n\s+r?"""(.*?)"""', re.DOTALL)


def docstrings(library):
    """Each text's subpackage."""
    root, found = Path(find_spec(library).origin).parent, {}
    for path in sorted(root.glob("*/**/*.py")):
        if "tests" not in (parts := path.relative_to(root).parts):
            texts = (text.split() for text in DOCSTRING.findall(path.read_text(encoding="utf-8")))
            found |= {" ".join(words[:40]): parts[0] for words in texts if len(words) >= 15}
    return found


def tables():
    texts = {library: docstrings(library) for library in LIBRARIES}
    for library in LIBRARIES[:3]:
        counts = Counter(texts[library].values())
        kept = {text: label for text, label in texts[library].items() if counts[label] >= 30}
        yield f"{library}'s subpackages", TfidfVectorizer(), list(kept), list(kept.values())
    every = {text: library for library in LIBRARIES for text in texts[library]}
    yield "five libraries", TfidfVectorizer(), list(every), list(every.values())
    for folder in sys.argv[1:]:
        X, y = entries(Path(folder))["cnae-9"].read()
        yield "cnae-9", TfidfTransformer(), sparse.csr_array(X.to_numpy(dtype=float)), y


def judged(model, X, y, new, truth):
    start = time.process_time()
    model.fit(X, y)
    seconds = time.process_time() - start
    auc = roc_auc_score(truth[:, None] == model.classes_, model.decision_function(new), average="weighted")
    return model.score(new, truth), auc, seconds


def main():
    AutoSVC().fit(sparse.eye_array(40, 500, format="csr"), np.arange(40) % 3)  # compile
    measures = [f"{measure}: AutoSVC, LinearSVC" for measure in ("accuracy", "AUC", "seconds")]
    print_row("table", "rows x columns", "commonest class", *measures, header=True)
    for name, tfidf, rows, labels in tables():
        size = min(len(labels) // 2, 5000)
        train, test, y, truth = train_test_split(
            rows, np.array(labels), train_size=size, stratify=labels, random_state=0
        )
        X, new = tfidf.fit_transform(train), tfidf.transform(test)
        ours, theirs = (judged(model, X, y, new, truth) for model in (AutoSVC(), LinearSVC()))
        cells = (f"{a:.{n}f}, {b:.{n}f}" for a, b, n in zip(ours, theirs, (3, 3, 2), strict=True))
        commonest = np.mean(truth == Counter(y).most_common(1)[0][0])
        print_row(name, f"{X.shape[0]:,} x {X.shape[1]:,}", f"{commonest:.3f}", *cells)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
