import asyncio
import time
from itertools import islice
from types import SimpleNamespace

import pytest
from grpc import StatusCode

import keepsake_client as sdk
from keepsake_client import _async, _sync
from proxy import Proxy, cut_after, hang, lose_answer, refuse

TURNS = [{"role": "user", "text": "yes"}]


@pytest.fixture
def proxy(server):
    proxy = Proxy(server.grpc)
    yield proxy
    proxy.stop()


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """Notes the clients' waits, and skips them."""
    pauses = []

    async def note(seconds):
        pauses.append(seconds)

    monkeypatch.setattr(_sync, "time", SimpleNamespace(**vars(time) | {"sleep": pauses.append}))
    monkeypatch.setattr(_async, "asyncio", SimpleNamespace(**vars(asyncio) | {"sleep": note}))
    return pauses


@pytest.fixture
def client(connect, proxy):
    return connect(proxy.address)


def test_a_write_whose_answer_is_lost_happens_once(client, proxy, direct, user):
    proxy.faults = [lose_answer, lose_answer]
    first = client.capture(user_id=user, session_id="s", turns=TURNS)
    assert len(proxy.requests) == 3
    second = client.capture(user_id=user, session_id="s", turns=TURNS)
    stored = direct.list_turns(user_id=user, session_id="s").turns
    assert [turn.id for turn in stored] == first.turn_ids + second.turn_ids


def test_the_last_error_has_the_id_for_a_later_try(client, proxy, direct, user):
    proxy.faults = [lose_answer] * 9
    with pytest.raises(sdk.UnavailableError) as caught:
        client.capture(user_id=user, session_id="s", turns=TURNS)
    assert len(proxy.requests) == 5
    direct.capture(user_id=user, session_id="s", turns=TURNS, request_id=caught.value.request_id)
    assert len(direct.list_turns(user_id=user, session_id="s").turns) == 1


def test_a_call_that_is_unsafe_to_repeat_is_sent_once(client, proxy, direct, user):
    proxy.faults = [lose_answer]
    with pytest.raises(sdk.UnavailableError):
        client.create_key(name=user)
    assert [key.name for key in direct.iter_keys()].count(user) == 1


def test_any_call_that_was_turned_away_waits_as_told(client, proxy, pauses, user):
    proxy.faults = [refuse(StatusCode.RESOURCE_EXHAUSTED, "RATE_LIMITED", seconds=30)]
    assert client.create_key(name=user).secret
    assert len(pauses) == 1 and 30 <= pauses[0] < 31


def test_a_delay_past_the_timeout_is_left_to_the_caller(client, proxy, pauses, user):
    proxy.faults = [refuse(StatusCode.UNAVAILABLE, "STORE_UNAVAILABLE", seconds=90)]
    with pytest.raises(sdk.UnavailableError) as caught:
        client.get_profile(user_id=user, timeout=60)
    assert (caught.value.retry_after, pauses) == (90, [])


def test_reads_are_retried_but_not_for_their_own_faults(client, proxy, user):
    proxy.faults = [lose_answer, refuse(StatusCode.INTERNAL, "INTERNAL")]
    with pytest.raises(sdk.KeepsakeError) as caught:
        client.recall(user_id=user, query="dog")
    assert (caught.value.status, len(proxy.requests)) == ("INTERNAL", 2)


def test_a_call_that_hangs_times_out(connect, proxy, user):
    proxy.faults = [hang]
    with pytest.raises(sdk.DeadlineExceededError):
        connect(proxy.address, timeout=0.1).get_profile(user_id=user)


def test_a_stream_is_retried_only_before_its_first_message(client, proxy, user):
    proxy.faults = [lose_answer, cut_after(1)]
    events = client.chat_stream(user_id=user, session_id="s", message="Hello")
    assert next(events).delta
    with pytest.raises(sdk.UnavailableError):
        next(events)
    assert len(proxy.requests) == 2


def test_a_watch_resumes_with_nothing_missed_or_repeated(client, proxy, direct, user):
    proxy.faults = [cut_after(2), cut_after(2, StatusCode.OK)]
    changes = client.watch(user_id=user, timeout=60)
    assert next(changes).kind == "started"
    for key in "abcd":
        direct.set_state(user_id=user, key=key)
    assert [change.state.key for change in islice(changes, 4)] == list("abcd")
    assert len(proxy.requests) == 3
