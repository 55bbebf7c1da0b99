"""Settings, baselines and manifests mean the same however an editor saved them."""

import json
import os
import subprocess
import sys
from unicodedata import normalize

import pytest

from scanning import INCIDENT

FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "no final newline": lambda text: text.rstrip().encode(),
}
each_form = pytest.mark.parametrize("save", FORMS.values(), ids=FORMS)
NAME = "données/räum auf.py"


@each_form
@pytest.mark.parametrize(
    ("name", "head"), [("rmfence.toml", ""), ("pyproject.toml", "[tool.rmfence]")]
)
def test_settings(project, cli, save, name, head):
    text = f'# é\n{head}\nexclude = ["{NAME}"]\nseverities = {{ RMF101 = "Note" }}\n'
    project({name: save(text), NAME: INCIDENT, "a.py": INCIDENT})
    assert "Checked 1 file with 1 deletion: 1 note." in cli("check").stdout


@each_form
def test_a_baseline(project, cli, save):
    saved = project({NAME: INCIDENT}) / "b.json"
    cli("check", "--write-baseline", saved)
    saved.write_bytes(save(saved.read_text()))
    assert "no findings. 1 suppressed" in cli("check", "--baseline", saved).stdout


@each_form
def test_a_manifest_is_read_and_added_to(project, cli, save):
    saved = project({NAME: "", "later": ""}) / "made.jsonl"
    cli("manifest", "add", saved, "données")
    saved.write_bytes(save(saved.read_text()))
    assert cli("manifest", "add", saved, "later").status == 0
    planned = cli("rm", "--dry-run", "--manifest", saved, "données", "later")
    assert "listed 3, found 3, unexpected 0" in planned.stdout


@pytest.mark.parametrize(("on_disk", "written"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_accents_match_whether_composed_or_not(project, cli, on_disk, written):
    root = project({normalize(on_disk, NAME): INCIDENT})
    cli("check", "--write-baseline", "b.json")
    document = json.loads((root / "b.json").read_text())
    document["findings"][0]["path"] = normalize(written, NAME)
    project({"b.json": json.dumps(document)})
    assert "no findings. 1 suppressed" in cli("check", "--baseline", "b.json").stdout
    project({"rmfence.toml": f'exclude = ["{normalize(written, NAME)}"]'})
    assert "No files were checked" in cli("check").stdout


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the locale does not decode names")
def test_an_ascii_locale(project, cli):
    project({NAME: INCIDENT, "été.py": INCIDENT, "rmfence.toml": 'exclude = ["été.py"]'})
    cli("check", "--write-baseline", "b.json")
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    command = [sys.executable, "-m", "rmfence", "check", "--baseline", "b.json"]
    output = subprocess.check_output(command, env=os.environ | ascii_only, text=True)
    assert output == "Checked 1 file with 1 deletion: no findings. 1 suppressed.\n"


@pytest.mark.parametrize(
    "entry",
    [
        '{"path": "a.py", "code": "RMF101", "text": "x", "count": Infinity}',
        '{"path": "a.py", "code": null, "text": "x", "count": 1}',
        '{"path": "a.py", "code": "RMF101", "count": 1}',
        "[]",
    ],
)
def test_a_damaged_baseline_entry_is_named(project, cli, entry):
    project({"a.py": "", "b.json": f'{{"version": 1, "findings": [{entry}]}}'})
    status, _, stderr = cli("check", "--baseline", "b.json")
    assert status == 2
    assert "b.json: it is not a baseline (entry 1 needs" in stderr


def test_an_empty_file_can_become_a_baseline_but_is_none(project, cli):
    project({"a.py": INCIDENT, "b.json": ""})
    assert cli("check", "--baseline", "b.json").status == 2
    assert cli("check", "--write-baseline", "b.json").status == 0
    assert cli("check", "--baseline", "b.json").status == 0
