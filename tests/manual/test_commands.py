"""The pages about commands: the command line, imports, exports, `eval` and `fit`."""

import gzip
import json
import re
import shutil
import zipfile
from dataclasses import replace

from pages import takes
from server import REPOSITORY

EVAL = REPOSITORY / "services/memory-writer/eval"


def texts(items):
    return [item.text for item in items]


@takes("cli.md", commands="keepsake remember", completions="keepsake completions")
def test_commands(reader, api, commands, completions):
    # There is no terminal in which to agree.
    printed = reader.run(commands.filled("--all", "--all --yes"))
    assert printed.count("Is allergic to sesame") == 3
    assert api.list_users().users == []
    assert "_keepsake" in reader.run(completions, replace(completions, text="complete -p keepsake"))


@takes("imports.md", commands="chatgpt-export.zip", table="user_id,text", lines='"messages"')
def test_imports(reader, api, commands, table, lines):
    content = {"content_type": "text", "parts": ["I play the oboe."]}
    message = {"id": "m", "author": {"role": "user"}, "create_time": 1741083630, "content": content}
    chat = {"id": "c", "current_node": "m", "mapping": {"m": {"id": "m", "message": message}}}
    with zipfile.ZipFile(reader.folder / "chatgpt-export.zip", "w") as archive:
        archive.writestr("conversations.json", json.dumps([chat]))
    reader.write("mem0.json", json.dumps({"results": [{"memory": "Likes tea", "user_id": "bo"}]}))
    reader.write("handbook/leave.md", "# Leave\n\nEveryone has thirty days.")
    reader.write("facts.csv", table.text)
    reader.write("rows.jsonl", lines.text)

    assert "Is on the Pro plan" in reader.run(commands)
    assert texts(api.iter_turns(user_id="ada", session_id="c")) == ["I play the oboe."]
    assert texts(api.iter_memories(user_id="bo")) == ["Likes tea"]
    assert texts(api.iter_memories(user_id="ada")) == []
    assert api.get_document(project_wide=True, document_id="handbook/leave.md")

    reader.run(replace(commands, text="keepsake import facts.csv; keepsake import rows.jsonl"))
    assert [memory.key for memory in api.iter_memories(user_id="ada")] == ["plan"]
    assert texts(api.iter_turns(user_id="ada", session_id="monday")) == ["I keep hens."]
    assert {user.id: user.turns for user in api.iter_users()} == {"ada": 2, "bo": 2}


@takes("moving.md", sample='"header"', export="keepsake export", load="ada-copy")
def test_export_and_import(reader, api, sample, export, load):
    reader.write("sample.jsonl", sample.text)
    reader.run(replace(load, text="keepsake import sample.jsonl"), export)
    assert "Keeps hens" in reader.read("ada.jsonl")
    assert b"Keeps hens" in gzip.decompress((reader.folder / "all.jsonl.gz").read_bytes())
    reader.run(load)
    for user in ["ada", "ada-copy"]:
        assert texts(api.iter_memories(user_id=user)) == ["Keeps hens"]


@takes("memories.md", usage="--record", recorded="replies-strong.jsonl")
def test_eval(reader, model_settings, usage, recorded):
    reader.variables |= model_settings
    cases = (EVAL / "forming.jsonl").read_text().splitlines()
    # The fake model forms no memory here, which is right for small talk.
    reader.write("mine.jsonl", next(case for case in cases if '"junk"' in case))
    assert "right: 1 of 1" in reader.run(usage)
    assert len(reader.read("out.jsonl").splitlines()) == len(cases)

    shutil.copytree(EVAL, reader.folder / EVAL.relative_to(REPOSITORY))
    printed = reader.run(recorded.filled("cargo test", "# cargo test"))
    assert re.findall(r"true memories lost: (\d+)", printed) == ["0", "0"]


@takes("recall.md", fit="my-questions.jsonl", history='"evidence"')
def test_fit(reader, fit, history):
    reader.write("my-questions.jsonl", json.dumps(json.loads(history.text)))
    reader.run(fit.filled("--output", "--cache-dir vectors --output"))
    shipped = json.loads((REPOSITORY / "shared/recall/weights.json").read_text())
    assert json.loads(reader.read("weights.json")).keys() == shipped.keys()
