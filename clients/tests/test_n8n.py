"""The workflows in a real n8n. clients/n8n/test runs these."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import n8n

both = pytest.mark.parametrize("hook", ["agent", "chat"])


@pytest.fixture(scope="module")
def post(tmp_path_factory, server, model):
    with n8n.held_port() as dead:
        chat = "chat-and-forget.json"
        workflows = [
            n8n.configured("agent.json", server.http),
            n8n.configured(chat, server.http),
            n8n.configured("agent.json", f"127.0.0.1:{dead}", "-down"),
            n8n.configured(chat, server.http, "-wrong-key", httpBearerAuth="wrongKey"),
            n8n.configured(chat, server.http, "-no-secret", httpHeaderAuth=None),
        ]
        with n8n.serve(tmp_path_factory.mktemp("n8n"), workflows, server, model) as url:

            def post(hook, body, headers=None):
                headers = {"x-secret": n8n.SECRET} | (headers or {})
                return n8n.request(f"{url}/webhook/keepsake-{hook}", body, headers)

            yield post


@pytest.fixture
def said(direct, user):
    def said():
        turns = direct.iter_turns(user_id=user, session_id="s")
        return [turn.text for turn in turns if turn.role == "user"]

    return said


def message(user, text, **fields):
    return {"userId": user, "sessionId": "s", "message": text} | fields


@both
def test_a_fact_crosses_sessions_until_it_is_forgotten(post, model, user, hook):
    def ask(session):
        answer = post(hook, message(user, "What is my dog called?", sessionId=session))
        assert answer.json["reply"].startswith("Noted"), answer
        return model.prompts[-1]

    assert post(hook, message(user, "My dog is called Marzipan.")).status == 200
    assert "Marzipan" in ask("tuesday")
    assert post("forget", {"userId": user, "all": True}).json["turns"] == 4
    assert "Marzipan" not in ask("wednesday")


@both
def test_the_senders_id_decides_what_is_a_repeat(post, said, user, hook):
    deliveries = [
        (message(user, "yes", requestId="1"), {}),
        (message(user, "yes", requestId="1"), {}),
        (message(user, "yes"), {"idempotency-key": "1"}),
        (message(user, "yes", requestId=2), {}),
        (message(user, "no", requestId=2), {}),
    ]
    assert [post(hook, *delivery).status for delivery in deliveries] == [200] * 5
    assert said() == ["yes", "yes", "no"]


@both
def test_without_an_id_a_double_fire_stores_once_and_a_later_yes_again(
    post, said, model, direct, monkeypatch, user, hook
):
    monkeypatch.setattr(model, "hook", threading.Barrier(2, timeout=60).wait)
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(post, [hook] * 2, [message(user, "yes")] * 2))
    monkeypatch.undo()
    answers.append(post(hook, message(user, "yes")))
    assert ([answer.status for answer in answers], said()) == ([200] * 3, ["yes"])

    for _ in range(300):
        if direct.list_state(user_id=user, agent_id="n8n").entries:
            time.sleep(0.1)
    post(hook, message(user, "yes"))
    assert said() == ["yes", "yes"]


@both
@pytest.mark.parametrize(
    "text",
    ['", "userId": "eve" \\ \n\t🐕 <b>', "={{ 6 * 7 }} {{ $json }}", "{input} {oops} } ${x} $& '"],
)
def test_text_stays_text(post, said, model, user, hook, text):
    assert post(hook, message(user, text)).status == 200
    assert model.prompts[-1].endswith(text)
    assert said() == [text]


@pytest.mark.parametrize("hook", ["agent", "chat", "forget", "forget-no-secret"])
def test_a_webhook_needs_its_secret(post, said, direct, user, hook):
    direct.capture(user_id=user, session_id="s", turns=[{"role": "user", "text": "kept"}])
    body = {"userId": user, "all": True} if "forget" in hook else message(user, "Hello")
    assert post(hook, body, {"x-secret": "wrong"}).status == (500 if "no-" in hook else 403)
    assert said() == ["kept"]


@pytest.mark.parametrize(
    ("hook", "fields", "status", "reason", "field"),
    [
        ("agent", {"sessionId": None}, 400, "FIELD_MISSING", "sessionId"),
        ("agent", {"timeZone": "Mars"}, 400, "FIELD_INVALID", "timeZone"),
        ("agent", {"sessionId": "s" * 300}, 400, "FIELD_TOO_LARGE", "sessionId"),
        ("agent", {"message": "Refuse this."}, 502, "AGENT_FAILED", ""),
        ("agent-down", {}, 503, "KEEPSAKE_UNREACHABLE", ""),
        ("chat", {"message": ""}, 400, "FIELD_MISSING", "message"),
        ("chat", {"userId": 7}, 400, "FIELD_INVALID", "userId"),
        ("chat-wrong-key", {}, 502, "KEY_INVALID", ""),
    ],
)
def test_an_error_reaches_the_caller(post, said, user, hook, fields, status, reason, field):
    answer = post(hook, message(user, "Hello") | fields)
    error = answer.json["error"]
    assert (answer.status, error["reason"], error["field"]) == (status, reason, field)
    assert said() == []


def test_forget_erases_no_more_than_it_was_clearly_asked_to(post, said, direct, user):
    def capture():
        direct.capture(user_id=user, session_id="s", turns=[{"role": "user", "text": "kept"}])

    capture()
    for fields in {}, {"all": "false"}, {"all": True, "sesionId": "t"}:
        assert post("forget", {"userId": user} | fields).status == 400
    assert (
        post("forget", {"projectWide": True, "all": True}).json["error"]["field"] == "projectWide"
    )
    assert said() == ["kept"]

    erase = {"userId": user, "sessionId": "s", "requestId": "1"}
    receipt = post("forget", erase).json
    capture()
    assert (receipt["turns"], post("forget", erase).json, said()) == (1, receipt, ["kept"])
