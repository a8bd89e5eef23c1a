"""The pages about calls: the API, agents, documents, the OpenAI endpoint and MCP."""

import asyncio
import json
import os
import signal
from datetime import datetime, timezone

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from keepsake_client import Keepsake, PermissionDeniedError
from pages import takes
from reader import answers


def post(server, path, body):
    headers = {"authorization": f"Bearer {server.key}"}
    return httpx2.post(f"http://{server.http}{path}", headers=headers, json=body, timeout=60).json()


@takes("api.md", error="FIELD_TOO_LARGE")
def test_error(server, error):
    turns = [{"role": "user", "text": "a" * size} for size in [1, 1, 1, 300_000]]
    body = {"userId": "ada", "sessionId": "monday", "turns": turns}
    assert post(server, "/v1/capture", body) == json.loads(error.text)


@takes("agents.md", call="call() {", private="critic", lock="ifVersion", watch="call watch")
def test_agents(reader, api, call, private, lock, watch):
    _, critic, planner = answers(reader.run(call, private))
    assert "Doubts the budget" in critic["context"] and planner["items"] == []

    reader.run(call, lock)
    history = api.get_state_history(user_id="ada", key="lock").entries
    assert [entry.value for entry in history] == [None, "planner"]

    with reader.start(call, watch) as stream:
        try:
            changes = (json.loads(line[5:]) for line in stream.stdout if line.startswith("data:"))
            assert next(changes)["kind"] == "started"
            api.set_state(user_id="ada", key="step", value="2")
            assert next(changes)["state"]["key"] == "step"
        finally:
            os.killpg(stream.pid, signal.SIGTERM)


@takes("documents.md", calls="put-document")
def test_documents(reader, calls):
    _, found = answers(reader.run(calls))
    assert "Returns" in found["context"] and "thirty days" in found["items"][0]["section"]


@takes("moving.md", merge="merge-users")
def test_merging(reader, api, merge):
    api.remember(user_id="visitor-17", text="Keeps hens")
    reader.run(merge)
    assert [memory.text for memory in api.iter_memories(user_id="ada")] == ["Keeps hens"]


@takes("openai.md", app="from openai import", error="invalid_request_error")
def test_openai_endpoint(reader, api, model, app, error):
    api.remember(user_id="ada", text="Has a dog called Marzipan")
    assert reader.run(app).startswith("Noted")
    assert "Marzipan" in model.prompts[0]

    nobody = {"model": "any", "messages": [{"role": "user", "content": "Hello"}]}
    given = post(reader.server, "/openai/v1/chat/completions", nobody)["error"]
    shown = json.loads(error.text)["error"]
    assert given.pop("message").startswith(shown.pop("message").removesuffix("…"))
    assert given == shown


@takes("mcp.md", create="keys create", stdio='"command"', http='"url"')
def test_mcp_settings(reader, api, create, stdio, http):
    api.remember(user_id="ada", text="Keeps hens")
    key = reader.run(create).strip()
    with Keepsake(reader.server.grpc, api_key=key) as bound, pytest.raises(PermissionDeniedError):
        bound.recall(user_id="bo", query="hens")

    def settings(block):
        text = reader.localised(block.filled("ks_...", key).text)
        return json.loads(text)["mcpServers"]["keepsake"]

    async def profile(transport):
        async with Client(transport) as client:
            return (await client.call_tool("get_profile", {})).content[0].text

    async def over_http(url, headers):
        async with httpx2.AsyncClient(headers=headers, timeout=60) as client:
            return await profile(streamable_http_client(url, http_client=client))

    installed = stdio.filled("/path/to/keepsake", os.environ["KEEPSAKE_BIN"])
    assert "Keeps hens" in asyncio.run(profile(StdioServerParameters(**settings(installed))))
    assert "Keeps hens" in asyncio.run(over_http(**settings(http)))


@takes("guarantees.md", keys="keys rotate")
def test_keys(reader, api, keys):
    first = "$(keepsake keys list | grep kiosk | tail -1 | cut -d ' ' -f 1)"
    reader.run(keys.filled("KEY_ID", first))
    new, old = (key for key in api.iter_keys() if key.name == "kiosk")
    assert (new.access, new.bound_user_id, new.revoked_at) == ("read", "ada", None)
    assert old.revoked_at < datetime.now(timezone.utc)
