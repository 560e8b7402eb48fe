"""Fuzz the readers of text: `python tests/reading/fuzz.py SECONDS [SEED]`.

Damaged samples must give a table or an InputError, quickly and with no Python warning, and the fast way
through delimited text must agree with the careful one. The first input of each kind of failure is printed.
"""

import contextlib
import logging
import random
import sys
import time
import traceback
import warnings
from pathlib import Path

from kernrec_core import InputError, read_table
from kernrec_core.data.columns import Columns
from kernrec_plugins.tables.new_rows import read_like

PIECES = [
    *(bytes([byte]) for byte in b",;|\t \n\r\"'\\{}%#?:.-+@()01e\0\xe9\x0c\x1a"),
    *(b"NA", b"inf", b"1e999", b"9" * 25, b"True", b"1,234", b"1.234", b"01/02/03", b"12:30", b"Total"),
    *(b"\n\n", b",,,\n", b"# ", b"sep=", b"---", b'""', b"@data\n", b"@attribute z ", b"date ", b"string"),
    *(b",{2}", b"\xef\xbb\xbf", "\u00a0".encode(), "\u2028".encode(), "\u00b2".encode(), "\u0663".encode()),
]
MORE_SEEDS = [
    b"1 1:0.5 3:2\n-1 2:1 # c\n1 1:2\n",
    b"@relation r\n@attribute d date \"yyyy-MM-dd\"\n@attribute s string\n@attribute y {a,'b c'}\n@data\n"
    b"2024-01-31,'x\\n',a,{2}\n{0 ?,2 'b c'}\n",
    b'id,seen,cost,y\n"a, b",31/01/2024,"$1,200.5",0\n"c\nd",01/02/2024,5%,1\ne,,7,0\n',
]


def mutated(content, rng):
    if rng.random() < 0.6:
        content = b"\n".join(content.split(b"\n")[: rng.randint(2, 16)])
    if rng.random() < 0.3:
        content = content.replace(rng.choice([b",", b".", b"\n", b"north", b"oak"]), rng.choice(PIECES))
    for _ in range(rng.randint(0, 4)):
        at, source = rng.randint(0, len(content)), rng.randint(0, len(content))
        piece = rng.choice([rng.choice(PIECES), rng.choice(PIECES), b"", content[source : source + 25]])
        content = content[:at] + piece + content[at + rng.choice([0, 0, 1, 4, 20]) :]
    return content


def outcome(content):
    try:
        table = read_table("t", content=content)
    except InputError:
        return None, None
    return table, (table.summary(), repr(table.X.to_numpy().tolist()), table.y.tolist())


def check(content, other):
    started = time.process_time()
    table = outcome(content)[0]
    # An empty line at the end means nothing, but sends the reader the careful way.
    ended = content if content.endswith(b"\n") else content + b"\n"
    assert outcome(ended)[1] == outcome(ended + b"\n")[1], "the two ways disagree"
    if table is not None:
        with contextlib.suppress(InputError):
            assert list(read_like("t", Columns.learn(table.X)[0], content=other).X) == list(table.X)
    assert time.process_time() - started < 2, "slow"


def main(seconds, seed=0):
    logging.disable()
    warnings.simplefilter("error")
    samples = (Path(__file__).parent / "samples").glob("*.*[vtf]")
    seeds = [path.read_bytes() for path in sorted(samples)] + 3 * MORE_SEEDS
    rng, failures, runs, end = random.Random(seed), set(), 0, time.monotonic() + seconds
    while time.monotonic() < end:
        original = rng.choice(seeds)
        content, other = mutated(original, rng), mutated(original, rng)
        runs += 1
        try:
            check(content, other)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            if (kind := (type(error), place.filename, place.lineno)) not in failures:
                failures.add(kind)
                print(f"{traceback.format_exc(-3)}input: {content!r}\nnew file: {other!r}\n", flush=True)
    print(f"{runs:,} inputs in {time.process_time():.0f} CPU seconds, {len(failures)} kinds of failure")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
