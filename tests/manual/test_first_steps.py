"""The README, the quick start and the three worked examples."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

from pages import takes
from reader import answers
from server import CLIENTS

MEM0_PYTHON = Path(__file__).parent / ".tools/mem0/bin/python"
#: Fills a real mem0, with more memories than `get_all` gives by default. No model is called.
MEM0_APP = """
from mem0 import Memory
from mem0.embeddings.mock import MockEmbeddings

unused = {"provider": "openai", "config": {"api_key": "unused"}}
store = {"path": "qdrant", "on_disk": True, "embedding_model_dims": 10}
config = {"llm": unused, "embedder": unused}
config["vector_store"] = {"provider": "qdrant", "config": store}
app = Memory.from_config(config)
app.embedding_model = MockEmbeddings()
app.add("Lives in Ghent", user_id="ada", metadata={"from": "crm"}, infer=False)
for number in range(25):
    app.add(f"Ordered blend {number}", user_id="bo", infer=False)
app.vector_store.client.close()
"""


@takes("README.md", calls="/v1/capture")
def test_readme(reader, calls):
    assert answers(reader.run(calls))[1]["items"][0]["sessionId"] == "monday"


@takes("quick-start.md", verify="keepsake verify")
def test_verify(reader, verify):
    assert "skip" not in reader.run(verify)


@takes("quick-start.md", commands="keepsake remember", http="call capture", grpc="grpcurl")
def test_remember_recall_and_forget(reader, api, commands, http, grpc):
    key = reader.variables.pop("KEEPSAKE_API_KEY")
    assert reader.run(commands).count("sesame") == 2
    reader.variables["KEEPSAKE_API_KEY"] = key
    reader.run(http)
    reader.run(grpc)
    assert api.recall(user_id="ada", query="Porto sesame").items == []


@takes("quick-start.md", chat="keepsake chat")
def test_chat(reader, model, chat):
    reader.run(chat)
    assert "in Ghent" in model.prompts[1]


@takes("integrations.md", bot="merge_users")
def test_support_bot(reader, api, model, bot):
    printed = reader.run(bot)
    as_visitor, on_return = model.prompts
    assert "plan" not in as_visitor
    assert "QX-4417" in on_return and "Pro plan" in on_return and "Basic" not in on_return
    assert re.search(r"OUTDATED.*I live in Ghent", printed)
    assert api.list_users().users == []


@takes("integrations.md", load="--user shop", agent="from mcp import")
def test_coding_agent(reader, api, load, agent):
    for name in ["errors.py", "_settings.py"]:
        shutil.copy(CLIENTS / "python/src/keepsake_client" / name, reader.folder)
    reader.run(load)
    assert len(api.list_documents(user_id="shop").documents) == 2
    (reader.folder / "errors.py").unlink()
    reader.run(load)
    assert len(api.list_documents(user_id="shop").documents) == 1
    assert re.search(r"_settings\.py.*def _default_key", reader.run(agent))


@takes("integrations.md", export="from mem0 import", load="import mem0.json")
def test_move_from_mem0(reader, api, model, export, load):
    reader.variables |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": str(reader.folder / "mem0")}
    reader.variables["OPENAI_BASE_URL"] = model.url
    reader.run(replace(export, text=MEM0_APP), export, python=MEM0_PYTHON)
    printed = reader.run(load)
    assert "Added: 26." in printed and "Lives in Ghent" in printed
    assert api.list_memories(user_id="ada").memories[0].metadata["from"] == "crm"
