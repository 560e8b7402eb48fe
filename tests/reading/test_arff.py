import gzip
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from kernrec_plugins.tables.table import read_frame

WEKA = Path("/usr/share/java/weka.jar")
QUIRKS = r"""% it's a comment {with braces}
@RELATION "odd things"

@attribute	'the mass'	REAL [0, 10]
@ATTRIBUTE count integer % a comment
@attribute "it's" {plain, 'a, b', "say \"hi\"", '?', '50%', 'tab\there', '{', ''}
@attribute note string
@attribute seen date "yyyy-MM-dd HH:mm"
@attribute class{no,yes}
@data
1.5,2,plain,word,"1970-01-02 06:00",no
'2.5' , -3 , 'a, b' , 'two words' , '1970-01-03 00:00' , yes % a comment

?	1e2	'?'	'?'	?	no
.5 +4 ? ? ? "yes"
0,0,"say \"hi\"",'it\'s',?,no,{2.5}
{0 7, 2 '50%', 3 'back\\slash', 4 ?, 5 yes}
{1 ?, 2 'tab\there', 3 'new\nline', 4 ?}, {3}
1,,1,'{',x,?,no,
1,1,'',x,?,no
"""
# As Weka 3.6 reads QUIRKS; test_weka_reads_the_same checks that.
CELLS = [
    [1.5, 2, "plain", "word", 1.25, "no"],
    [2.5, -3, "a, b", "two words", 2, "yes"],
    [None, 100, "?", "?", None, "no"],
    [0.5, 4, None, None, None, "yes"],
    [0, 0, 'say "hi"', "it's", None, "no"],
    [7, 0, "50%", "back\\slash", None, "yes"],
    [0, None, "tab\there", "new\nline", None, "no"],
    [1, 1, "{", "x", None, "no"],
    [1, 1, "", "x", None, "no"],
]
HEAD = "@relation r\n@attribute a numeric\n@attribute b {x,y}\n@data\n"


def cells(content):
    frame = read_frame("t", content=content)
    return [[None if pd.isna(cell) else cell for cell in row] for row in frame.to_numpy().tolist()]


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: gzip.compress(text.encode("utf-8-sig")),
    ],
)
def test_quirks(save):
    assert cells(save(QUIRKS)) == CELLS


@pytest.mark.skipif(not (WEKA.exists() and shutil.which("java")), reason="needs Debian's weka")
def test_weka_reads_the_same(tmp_path):
    (tmp_path / "t.arff").write_text(QUIRKS)
    # Weka writes what it read, in a plain form of its own.
    command = ["java", "-cp", WEKA, "weka.core.converters.ArffLoader", tmp_path / "t.arff"]
    assert cells(subprocess.run(command, capture_output=True, check=True).stdout) == CELLS


def test_weights_are_reported(read):
    assert "2 have a weight other than 1, first on line 16" in read(QUIRKS).warnings[0]


def test_types_are_as_declared(read):
    table = read("@relation r\n@attribute a {1,2}\n@attribute y numeric\n@data\n1,0\n2,1\n{0 2}\n1,?\n")
    assert table.summary()["categorical"] == ["a"]
    assert table.y.tolist() == ["0", "1", "0"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEAD + "1,x\n2\n", "line 6: 1 value, but 2"),
        (HEAD + "1,x,3\n", "line 5: 3 values"),
        (HEAD + "1,x\n2,Y\n", "line 6: 'Y' is not a declared value of 'b'. Did you mean 'y'?"),
        (HEAD + "1,x\nten,y\n", "line 6: 'ten' in column 'a' is not a number"),
        (HEAD + "1,x\nInfinity,y\n", "line 6, column 'a'"),
        (HEAD + "1,'x\n", "line 5: a quote"),
        (HEAD + "{2 x}\n", "line 5: the index '2'"),
        (HEAD + "{1 x, 0 1}\n", "line 5: the index '0'"),
        (HEAD + "{0 1, 1\n", "line 5: a sparse row"),
        (HEAD.replace("numeric", "numerc"), "line 2: 'a' has the unknown type 'numerc'. Did you mean"),
        (HEAD.replace("numeric", "relational"), "line 2: 'a' is relational"),
        (HEAD.replace("y}", "y"), "line 3: the values of 'b' have no closing brace"),
        (HEAD.replace(" b ", " a ") + "1,x\n", "duplicate name 'a'"),
        (HEAD.replace("@data\n", ""), "no @data"),
    ],
)
def test_fault(refusal, content, message):
    assert message in refusal(content, name="t.arff")
