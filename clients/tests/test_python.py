import asyncio
import re
import subprocess
import sys
from datetime import date, datetime, timedelta, timezone

import pytest

import keepsake_client as sdk
from keepsake_client import types
from server import CLIENTS, REPOSITORY, environment, run


def test_every_call_of_the_contract_has_a_method():
    contract = (REPOSITORY / "proto/keepsake/v1/gateway.proto").read_text()
    calls = {name.lower() for name in re.findall(r"rpc (\w+)\(", contract)}
    for client in sdk.Keepsake, sdk.AsyncKeepsake:
        assert {"recall"} < calls <= {name.replace("_", "") for name in vars(client)}


def test_values_come_back_as_they_were_sent(connect, user):
    client, text = connect(), 'Said "olá" \\ 🐕\nand left'
    time = datetime(1969, 7, 20, 21, 17, 40, 123456, timezone(timedelta(hours=1)))
    turns = [{"role": "user", "text": text, "time": time}, types.Turn(role="tool", text="ok")]
    client.capture(user_id=user, session_id="s", turns=turns, tags=("a",), metadata={"k_1": "v"})
    first, second = client.list_turns(user_id=user, session_id="s").turns
    assert (first.text, first.time, first.tags, first.metadata) == (text, time, ["a"], {"k_1": "v"})
    assert second.role == "tool"


def test_zero_is_told_from_absent(connect, user):
    client = connect()
    memory = client.remember(user_id=user, text="Sails", importance=0, pinned=True).memory
    assert (memory.importance, memory.expires_at) == (0, None)
    edited = client.edit_memory(user_id=user, memory_id=memory.id, pinned=False).memory
    assert (edited.text, edited.pinned) == ("Sails", False)
    client.set_state(user_id=user, key="lock", value="", if_version=0)
    assert client.get_state(user_id=user, key="lock").entry.value == ""
    with pytest.raises(sdk.AbortedError) as caught:
        client.set_state(user_id=user, key="lock", if_version=0)
    assert caught.value.reason == "VERSION_MISMATCH"


@pytest.mark.parametrize(
    ("arguments", "field"),
    [
        ({"tags": "work"}, "tags"),
        ({"tags": [1]}, "tags"),
        ({"metadata": {"n": 1}}, "metadata"),
        ({"private": "false"}, "private"),
        ({"session_id": 7}, "sessionId"),
        ({"session_id": "\ud800"}, "sessionId"),
        ({"turns": ["hello"]}, "turns[0]"),
        ({"turns": {"role": "user"}}, "turns"),
        ({"turns": [{"role": "user", "content": "hello"}]}, "turns[0].content"),
        ({"turns": [{"role": "user", "time": datetime(2026, 1, 1)}]}, "turns[0].time"),
        ({"turns": [{"role": "user", "time": date(2026, 1, 1)}]}, "turns[0].time"),
        ({"turns": [{"role": "user"}, {"role": "narrator"}]}, "turns[1].role"),
    ],
)
def test_bad_input_is_refused_by_name(direct, user, arguments, field):
    with pytest.raises(sdk.InvalidArgumentError) as caught:
        direct.capture(
            **{"user_id": user, "session_id": "s", "turns": [{"role": "user"}]} | arguments
        )
    assert (caught.value.reason, caught.value.field) == ("FIELD_INVALID", field)
    assert direct.list_sessions(user_id=user).sessions == []


def test_a_wrong_key_fails_calls_and_streams(connect, user):
    client = connect(api_key="wrong")
    for call in client.get_profile, lambda **request: next(client.watch(**request)):
        with pytest.raises(sdk.UnauthenticatedError) as caught:
            call(user_id=user)
        assert caught.value.reason == "KEY_INVALID"


def test_an_iterator_goes_through_every_page(connect, user):
    client = connect()
    turns = [{"role": "user", "text": str(number)} for number in range(7)]
    client.capture(user_id=user, session_id="s", turns=turns)
    found = client.iter_turns(user_id=user, session_id="s", page_size=3)
    assert [turn.text for turn in found] == list("0123456")


def test_an_export_imports_again(connect, user):
    client = connect()
    memory = client.remember(user_id=user, text="Sails", tags=["sport"]).memory
    records = [record for part in client.export(user_id=user) for record in part.records]
    client.forget(user_id=user, all=True)
    assert client.import_(user_id=user, records=records[1:-1]).added == 1
    [restored] = client.list_memories(user_id=user).memories
    assert (restored.text, restored.time, restored.tags) == ("Sails", memory.time, ["sport"])


def test_an_answer_may_exceed_the_usual_limit_of_grpc(direct, user):
    turns = [{"role": "tool", "text": " " * 250_000}] * 18
    direct.capture(user_id=user, session_id="s", turns=turns, hold_extraction=True)
    found = direct.iter_turns(user_id=user, session_id="s")
    assert sum(len(turn.text) for turn in found) > 4 << 20


def test_an_async_client_outlives_an_event_loop(server, user):
    client = sdk.AsyncKeepsake(server.grpc, api_key=server.key)
    asyncio.run(client.remember(user_id=user, text="Sails"))
    assert asyncio.run(client.get_profile(user_id=user)).memories[0].text == "Sails"


def test_the_key_of_a_stopped_dev_is_not_sent(tmp_path, monkeypatch):
    (tmp_path / "api-key").write_text("secret")
    (tmp_path / "address").write_text("127.0.0.1:1")
    monkeypatch.delenv("KEEPSAKE_API_KEY", raising=False)
    monkeypatch.setenv("KEEPSAKE_DATA_DIR", str(tmp_path))
    with pytest.raises(ValueError, match="start `keepsake dev`"):
        sdk.Keepsake()
    script = "import('keepsake-client').then(({ Keepsake }) => new Keepsake())"
    node = ["node", "--eval", script]
    refusal = subprocess.run(node, cwd=CLIENTS / "typescript", capture_output=True, text=True)
    assert "start `keepsake dev`" in refusal.stderr


def test_settings_are_checked_before_any_call(server, monkeypatch):
    monkeypatch.delenv("KEEPSAKE_API_KEY", raising=False)
    monkeypatch.setenv("KEEPSAKE_DATA_DIR", str(server.data))
    with pytest.raises(ValueError, match="set KEEPSAKE_API_KEY to a key of the server at"):
        sdk.Keepsake("localhost.invalid:1")
    with pytest.raises(ValueError, match="HOST:PORT"):
        sdk.Keepsake(f"grpcs://{server.grpc}")
    for key in "", "two\nlines":
        with pytest.raises(ValueError, match="printable"):
            sdk.Keepsake(server.grpc, api_key=key)


def test_stubs_of_the_contract_load_beside_the_client(tmp_path):
    files = map(str, (REPOSITORY / "proto").rglob("*.proto"))
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{REPOSITORY}/proto"]
    run(*protoc, f"--python_out={tmp_path}", *files)
    program = "import keepsake_client, keepsake.v1.gateway_pb2"
    run(sys.executable, "-c", program, cwd=tmp_path, env=environment())
