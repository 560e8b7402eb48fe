"""scikit-learn's real `fetch_openml`, given made-up responses. Nothing here reaches the network."""

import hashlib
import io
import json

import pytest

from kernrec_plugins.tables.openml import read_openml

COLUMNS = {"size": "numeric", "deck": "{01,2,3}", "alone": "{TRUE,FALSE}", "survived": "{0,1}"}
BODIES = {
    "ARFF": "0.5,01,TRUE,0\n0,2,FALSE,1\n2,3,TRUE,1\n",
    "Sparse_ARFF": "{0 0.5}\n{1 2,2 FALSE,3 1}\n{0 2,1 3,3 1}\n",
}


class Response(io.BytesIO):
    def info(self):
        return {}


@pytest.mark.parametrize("form", BODIES)
def test_nominal_numbers_and_booleans(monkeypatch, tmp_path, form):
    head = "".join(f"@attribute {name} {kind}\n" for name, kind in COLUMNS.items())
    arff = f"@relation ship\n{head}@data\n{BODIES[form]}".encode()
    description = {"name": "ship", "status": "active", "format": form, "description": "", "file_id": "7"}
    description |= {"url": "http://127.0.0.1/ship.arff", "md5_checksum": hashlib.md5(arff).hexdigest()}
    features = [
        {"index": str(j), "name": name, "data_type": "nominal" if "{" in kind else kind}
        | {"is_target": json.dumps(name == "survived"), "is_ignore": "false", "is_row_identifier": "false"}
        | {"number_of_missing_values": "0"}
        for j, (name, kind) in enumerate(COLUMNS.items())
    ]
    answers = {
        "data/7": {"data_set_description": description},
        "features/7": {"data_features": {"feature": features}},
        "qualities/7": {"data_qualities": {"quality": [{"name": "NumberOfInstances", "value": "3"}]}},
    }

    def urlopen(request):
        answer = answers.get("/".join(request.full_url.split("/")[-2:]))
        return Response(json.dumps(answer).encode() if answer else arff)

    monkeypatch.setattr("sklearn.datasets._openml.urlopen", urlopen)
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
    table = read_openml(7)
    assert table.X.to_dict("list") == {
        "size": [0.5, 0, 2],
        "deck": ["01", "2", "3"],
        "alone": ["TRUE", "FALSE", "TRUE"],
    }
    assert table.y.tolist() == ["0", "1", "1"]
