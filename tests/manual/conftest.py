"""One server for all examples, emptied before each. Its set-up is that of clients/tests."""

import json
import re

import pytest

import model as fake
from keepsake_client import Keepsake
from reader import Reader
from server import dev


def homes(request):
    """The memories that a model would form from "I live in X" and "I moved to X"."""
    known = [old["id"] for old in request["known"] if old["text"].startswith("Lives in")]
    for turn in request["turns"]:
        if said := re.search(r"I (?:live in|moved to) (\w+)", turn["text"]):
            yield {
                "evidence": [{"turn": turn["turn"], "quote": said[0]}],
                "text": f"Lives in {said[1]}",
                "type": "semantic",
                "category": "identity",
                "importance": 0.7,
                "standing": False,
                "date": "",
                "expires": "",
                "relation": "supersedes" if known else "new",
                "targets": known,
            }


@pytest.fixture(scope="session")
def model():
    with fake.serve() as model:
        reply = model.answer

        def answer(request):
            if "response_format" not in request:
                return reply(request)
            asked = json.loads(fake.text(request["messages"][-1]))
            if "turns" not in asked:
                # It is asked for a second opinion, and confirms nothing.
                return {"content": '{"yes": []}'}
            return {"content": json.dumps({"memories": list(homes(asked)), "forget": []})}

        model.answer = answer
        yield model


@pytest.fixture(scope="session")
def model_settings(model):
    return {
        "KEEPSAKE_OPENAI_BASE_URL": model.url,
        "KEEPSAKE_OPENAI_API_KEY": fake.KEY,
        "KEEPSAKE_CHAT_MODEL": "fake",
    }


@pytest.fixture(scope="session")
def server(model_settings):
    with dev(**model_settings) as server:
        yield server


@pytest.fixture
def api(server, model):
    with Keepsake(server.grpc, api_key=server.key) as api:
        api.erase_project(name="default")
        model.prompts.clear()
        yield api


@pytest.fixture
def reader(server, api, tmp_path):  # noqa: ARG001 (`api` empties the project)
    return Reader(server, tmp_path)
