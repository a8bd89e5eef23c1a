"""The official MCP SDK, on both transports, with the stateless protocol and the older handshake."""

import asyncio
import json
import os
import re
import subprocess
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

KEY = os.environ["KEEPSAKE_API_KEY"]


@asynccontextmanager
async def over_http(key, user, mode):
    headers = {"authorization": f"Bearer {key}", "x-keepsake-user": user}
    async with httpx2.AsyncClient(headers=headers, timeout=120) as http:
        transport = streamable_http_client(f"{os.environ['KEEPSAKE_URL']}/mcp", http_client=http)
        async with Client(transport, mode=mode) as client:
            yield client


def over_stdio(key, user, mode):
    server = StdioServerParameters(
        command=os.environ["KEEPSAKE_BIN"],
        args=["mcp", "--user", user] if user else ["mcp"],
        env={"KEEPSAKE_API_KEY": key, "KEEPSAKE_GRPC_ADDR": os.environ["KEEPSAKE_GRPC_ADDR"]},
    )
    return Client(server, mode=mode)


async def use(client, tool, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert bool(result.is_error) == fails, result
    return result.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("connect", [over_http, over_stdio])
def test_every_tool(connect, mode, user, call):
    call("put-document", documentId="care", text="Tortoises hibernate from November.", wait=True)

    async def session():
        async with connect(KEY, user, mode) as client:
            tools = (await client.list_tools()).tools
            assert {tool.name: tool.annotations.read_only_hint for tool in tools} == {
                **dict.fromkeys(["recall", "get_profile", "get_state"], True),
                **dict.fromkeys(["remember", "forget", "set_state"], False),
            }
            assert all(tool.description for tool in tools)

            await use(client, "remember", text="Lives in Ghent")
            recalled = await use(client, "recall", query="Where is my home?")
            old = re.search(r'- (\S+) "Lives in Ghent"', recalled)[1]
            await use(client, "remember", text="Lives in Porto", supersedes=old)
            profile = await use(client, "get_profile")
            assert "Porto" in profile
            assert "Ghent" not in profile
            assert "Porto" in call("recall", query="home town")["context"]
            assert "November" in await use(client, "recall", query="When do tortoises sleep?")
            await use(client, "forget", topic="Porto")
            assert "Porto" not in await use(client, "recall", query="Do I live in Porto?")

            await use(client, "set_state", key="step", value="2", if_version=0)
            await use(client, "set_state", fails=True, key="step", value="3", if_version=0)
            assert json.loads(await use(client, "get_state", key="step"))["value"] == "2"
            assert json.loads(await use(client, "get_state", key="other"))["version"] == 0
            assert json.loads(await use(client, "get_state"))["keys"] == ["step"]

    asyncio.run(session())


@pytest.mark.parametrize("connect", [over_http, over_stdio])
def test_a_bound_key_implies_its_user(connect, user, call):
    key = call("create-key", name="mcp", boundUserId=user)["secret"]

    async def session():
        async with connect(key, "", "auto") as client:
            await use(client, "remember", text="Keeps bees")

    asyncio.run(session())
    assert [memory["text"] for memory in call("list-memories")["memories"]] == ["Keeps bees"]


def test_stdio_without_a_user_fails_at_once_and_keeps_stdout_clean():
    command = [os.environ["KEEPSAKE_BIN"], "mcp"]
    ended = subprocess.run(command, input="", capture_output=True, text=True, check=False)
    assert (ended.returncode != 0, ended.stdout) == (True, "")
    assert "--user" in ended.stderr
