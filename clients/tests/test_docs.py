"""Installs the built packages in empty folders, and there checks and runs the manual's examples.

A comment with an arrow gives text that the example must print.
"""

import re

import pytest

from server import CLIENTS, REPOSITORY, run

MANUAL = (REPOSITORY / "docs/sdks.md").read_text()
PACKAGES = CLIENTS / ".tools/packages"


def write_examples(language, folder, suffix):
    examples = re.findall(rf"^```{language}\n(.*?)^```", MANUAL, re.MULTILINE | re.DOTALL)
    assert examples
    files = [folder / f"example{number}.{suffix}" for number in range(len(examples))]
    for file, example in zip(files, examples, strict=True):
        file.write_text(example)
    return files


def check(example, printed):
    expected = re.findall(r"(?:#|//) → (.+)", example.read_text())
    assert expected and [text for text in expected if text not in printed] == [], printed


@pytest.fixture(autouse=True)
def no_earlier_memories(direct):
    direct.forget(user_id="ada", all=True)


def test_python(server, tmp_path):
    python = tmp_path / ".venv/bin/python"
    run("uv", "venv", cwd=tmp_path)
    run("uv", "pip", "install", "--python", python, *PACKAGES.glob("*.whl"))
    examples = write_examples("python", tmp_path, "py")
    for example in examples:
        check(example, run(python, example, cwd=tmp_path, env=server.environment()))

    wrong = tmp_path / "wrong.py"
    wrong.write_text("""from keepsake_client import Keepsake
Keepsake().recall(user_id="ada")  # type: ignore[call-arg]
Keepsake().capture(user_id="a", session_id="s", turns=[{"role": "cat"}])  # type: ignore[list-item]
Keepsake().recall(user_id="ada", query="dog").items[0].txet  # type: ignore[attr-defined]
""")
    run("mypy", "--strict", "--python-executable", python, *examples, wrong, cwd=tmp_path)


def test_typescript(server, tmp_path):
    (tmp_path / "package.json").write_text("{}")
    run("npm", "install", *PACKAGES.glob("*.tgz"), cwd=tmp_path)
    examples = write_examples("ts", tmp_path, "mts")
    wrong = tmp_path / "wrong.mts"
    wrong.write_text("""import { Keepsake } from "keepsake-client";
// @ts-expect-error
new Keepsake().recall({ userId: "ada" });
// @ts-expect-error
new Keepsake().capture({ userId: "a", sessionId: "s", turns: [{ role: "cat" }] });
// @ts-expect-error
(await new Keepsake().recall({ userId: "ada", query: "dog" })).items[0].txet;
""")
    tsc = CLIENTS / "typescript/node_modules/.bin/tsc"
    run(tsc, "--strict", "--module", "nodenext", *examples, wrong, cwd=tmp_path)
    for example in examples:
        check(example, run("node", example.with_suffix(".mjs"), env=server.environment()))
