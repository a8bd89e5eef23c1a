"""OpenAI's Python package, with only its base URL and key changed."""

import json
import os

import openai
import pydantic
import pytest

CITY = {
    "type": "object",
    "properties": {"city": {"type": "string"}},
    "required": ["city"],
    "additionalProperties": False,
}
TOOLS = [
    {"type": "function", "function": {"name": "weather", "parameters": CITY}},
    {"type": "function", "function": {"name": "clock"}},
]

client = openai.OpenAI(
    base_url=f"{os.environ['KEEPSAKE_URL']}/openai/v1",
    api_key=os.environ["KEEPSAKE_API_KEY"],
    _strict_response_validation=True,
)


def whole(**request):
    return client.chat.completions.create(**request)


def streamed(**request):
    state = openai.lib.streaming.chat.ChatCompletionStreamState()
    for chunk in whole(stream=True, stream_options={"include_usage": True}, **request):
        state.handle_chunk(chunk)
    return state.get_final_completion()


def said(text):
    return [{"role": "user", "content": text}]


def stored(call):
    sessions = reversed(call("list-sessions")["sessions"])
    turns = (call("list-turns", sessionId=session["id"])["turns"] for session in sessions)
    return [[turn["text"] for turn in session] for session in turns]


@pytest.mark.parametrize("complete", [whole, streamed])
def test_a_fact_crosses_conversations(complete, user, call):
    complete(model="gpt-4o", user=user, messages=said("My dog is Marzipan."), temperature=0.3)
    answer = complete(model="gpt-4o", user=user, messages=said("What is my dog called?"))
    assert answer.choices[0].message.content == "Your dog is Marzipan."
    assert answer.choices[0].finish_reason == "stop"
    assert answer.usage.total_tokens > answer.usage.prompt_tokens > 0
    assert stored(call) == [
        ["My dog is Marzipan.", "Good to know."],
        ["What is my dog called?", "Your dog is Marzipan."],
    ]


@pytest.mark.parametrize("complete", [whole, streamed])
def test_a_tool_loop(complete, user, call):
    request = {"model": "gpt-4o", "safety_identifier": user, "tools": TOOLS}
    messages = said("Will it rain?")
    choice = complete(messages=messages, **request).choices[0]
    calls = choice.message.tool_calls
    assert choice.finish_reason == "tool_calls"
    assert [(it.function.name, json.loads(it.function.arguments)) for it in calls] == [
        ("weather", {"city": "Porto"}),
        ("clock", {}),
    ]

    messages.append(choice.message)
    for made, result in zip(calls, ["dry", "noon"], strict=True):
        messages.append({"role": "tool", "tool_call_id": made.id, "content": result})
    answer = complete(messages=messages, **request)
    assert answer.choices[0].message.content == "The tools say: dry, noon"
    assert stored(call) == [["Will it rain?", "The tools say: dry, noon"]]


def test_a_stream_has_no_usage_chunk_unless_asked(user):
    chunks = list(whole(model="gpt-4o", user=user, messages=said("Hi"), stream=True))
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == "Good to know."
    assert len({chunk.id for chunk in chunks}) == 1


def test_structured_output(user):
    class Dog(pydantic.BaseModel):
        name: str
        age: int

    answer = client.chat.completions.parse(
        model="gpt-4o", user=user, messages=said("As JSON."), response_format=Dog
    )
    assert answer.choices[0].message.parsed == Dog(name="Marzipan", age=3)


def test_models_and_errors():
    assert [model.object for model in client.models.list()] == ["model"]
    assert client.models.retrieve("gpt-4o").id == "gpt-4o"
    with pytest.raises(openai.BadRequestError) as refusal:
        whole(model="gpt-4o", messages=said("Who am I?"))
    assert (refusal.value.param, refusal.value.type) == ("user", "invalid_request_error")
    with pytest.raises(openai.AuthenticationError):
        client.with_options(api_key="wrong").models.list()
    with pytest.raises(openai.NotFoundError, match="chat/completions"):
        client.responses.create(model="gpt-4o", input="Hi")
