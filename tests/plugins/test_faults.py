"""Faulty plugins, installed as real distributions on the import path."""

import pickle
import sys

import pytest

from kernrec_core import InputError, catalog, component
from kernrec_core.discovery.inventory import discover
from kernrec_core.discovery.local_plugin import LocalPlugin

GOOD = """
from kernrec_core import DotProductKernel, hookimpl

class Plain(DotProductKernel):
    def of_dot_product(self, dots):
        return dots + 0

@hookimpl
def kernrec_kernels():
    return {"plain": Plain}
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    modules = []

    def forget():
        discover.cache_clear()
        catalog._inventory.cache_clear()

    def write(package, source, entry=None):
        modules.append(package)
        (tmp_path / f"{package}.py").write_text(source)
        (info := tmp_path / f"{package}-1.0.dist-info").mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[kernrec]\n{entry or package} = {package}\n")
        monkeypatch.syspath_prepend(tmp_path)
        forget()

    yield write
    for module in modules:
        sys.modules.pop(module, None)
    forget()


FAULTS = {
    "No module named 'absent_library'": "import absent_library\n" + GOOD,
    "SystemExit: 3": "raise SystemExit(3)\n" + GOOD,
    "SyntaxError": GOOD + "def",
    "unknown hook kernrec_kernel. Did you mean 'kernrec_kernels'": GOOD.replace("_kernels", "_kernel"),
    "Put @hookimpl above it": GOOD.replace("@hookimpl", ""),
    "wrong signature": GOOD.replace("kernels()", "kernels(register)"),
    "written for version 2": GOOD + "KERNREC_HOOK_VERSION = 2",
    "must return a mapping": GOOD.replace('{"plain": Plain}', "[Plain]"),
    "must map a name to a class": GOOD.replace(": Plain}", ": Plain()}"),
    "NameError": GOOD.replace(": Plain}", ": Plane}"),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_faulty_package_is_named_and_the_rest_works(install, caplog, cause):
    install("faulty", FAULTS[cause])
    assert component("kernels", "rbf").width == 1
    [warning] = caplog.messages
    assert "faulty" in warning
    assert cause in warning
    with pytest.raises(InputError, match=cause):
        component("kernels", "plain")
    with pytest.raises(InputError, match=f"(?s)A model uses 'plain', which is not installed.*{cause}"):
        catalog.require_installed("kernels", "plain", "A model")


@pytest.mark.parametrize("cause", FAULTS)
def test_a_faulty_file_stops_its_recipe(cli, tmp_path, cause):
    (tmp_path / "faulty.py").write_text(FAULTS[cause])
    (recipe := tmp_path / "r.yaml").write_text("steps: evaluate\nplugins: [faulty.py]")
    done = cli("run", recipe)
    assert done.code == 2
    assert all(part in done.err for part in ("line 2, plugins", "faulty.py", cause))


def test_a_lazy_class_that_fails_to_import_is_listed_with_its_cause(install, cli):
    install("lazy", GOOD.replace(": Plain}", ': "absent_module:Plain"}'))
    kernels = cli("plugins", "--json").json["kernels"]
    assert "of lazy, failed to import: ModuleNotFoundError" in kernels["plain"]["fault"]
    assert "fault" not in kernels["rbf"]


def test_a_name_that_two_packages_claim_is_refused(install):
    install("first", GOOD)
    install("second", GOOD)
    with pytest.raises(InputError, match="Both first and second offer 'plain'"):
        component("kernels", "plain")


def test_a_built_in_keeps_its_name(install, caplog):
    install("a_usurper", GOOD.replace('"plain"', '"rbf"'))
    assert type(component("kernels", "rbf")).__name__ == "RBF"
    assert "Both kernrec and a_usurper offer 'rbf'" in caplog.text


def test_a_repeated_entry_point_name_loses_no_plugin(install, caplog):
    install("first", GOOD, entry="kernels")
    install("second", GOOD.replace('"plain"', '"other"'), entry="kernels")
    assert {"plain", "other"} <= set(catalog.component_names("kernels"))
    assert "first and second have an entry point named 'kernels'" in caplog.text


@pytest.mark.parametrize(
    ("source", "message"),
    [(GOOD.replace('"plain"', '"rbf"'), "Both kernrec and"), ("x = 1", "offers nothing")],
)
def test_a_file_that_would_go_unused_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        catalog.use_local_plugins([LocalPlugin("mine.py", source)])
    assert catalog.local_plugins() == ()


def test_a_file_counts_only_within_its_block_and_an_edit_changes_its_digest(tmp_path):
    digests = []
    for source in (GOOD, GOOD.replace("+ 0", "+ 1"), GOOD):
        (file := tmp_path / "mine.py").write_text(source, encoding="utf-8-sig")
        with catalog.plugin_files([file, file]):
            kernel = pickle.loads(pickle.dumps(component("kernels", "plain")))
            digests.append(catalog.source_digest(type(kernel)))
        assert "plain" not in catalog.component_names("kernels")
    assert digests[0] == digests[2] != digests[1]


def test_check_exits_with_1_on_a_broken_contract(cli, tmp_path):
    (file := tmp_path / "mine.py").write_text(GOOD)
    assert cli("plugins", file, "--check", "--json").json["kernels"]["plain"]["passed"]
    file.write_text(GOOD.replace("dots + 0", "-dots"))
    done = cli("plugins", file, "--check")
    assert done.code == 1
    assert "positive_definite = False" in done.err


def test_a_file_that_is_both_installed_and_named_is_loaded_once(install, tmp_path):
    install("twice", GOOD)
    with catalog.plugin_files([tmp_path / "twice.py", tmp_path / "twice.py"]):
        assert type(component("kernels", "plain")).__module__ == "twice"


def test_a_command_asks_each_plugin_once(install, cli):
    install("counting", "asked = []\n" + GOOD.replace("    return {", "    asked.append(1)\n    return {"))
    assert "plain" in cli("plugins", "--json").json["kernels"]
    assert sys.modules["counting"].asked == [1]


def test_a_plugins_command_is_mounted_and_a_broken_one_spoils_no_other(install, cli):
    offered = '{"greet": "commander:greet", "broken": "absent_library:main"}'
    hook = f"@hookimpl\ndef kernrec_commands():\n    return {offered}\n"
    install("commander", f"{GOOD}\ndef greet(name: str):\n    print('hello', name)\n\n{hook}")
    assert cli("greet", "you").out == "hello you\n"
    listing = cli("--help")
    assert (listing.code, "evaluate" in listing.out, "broken of commander failed" in listing.err) == (
        0,
        True,
        True,
    )
