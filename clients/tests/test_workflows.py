"""Quick checks of the n8n workflows, with no n8n."""

import json
import re

import pytest

from keepsake_client._messages import SERVICE
from server import CLIENTS


@pytest.fixture(params=["agent.json", "chat-and-forget.json"])
def workflow(request):
    return json.loads((CLIENTS / "n8n" / request.param).read_text())


def parameters(workflow, kind):
    found = [node["parameters"] for node in workflow["nodes"] if node["type"].endswith(kind)]
    assert found
    return found


def field_names(message):
    for field in message.fields:
        yield field.json_name
        if field.message_type:
            yield from field_names(field.message_type)


def test_requests_match_the_contract_and_are_encoded_whole(workflow):
    for request in parameters(workflow, ".httpRequest"):
        name = request["url"].split("/v1/")[1].title().replace("-", "")
        known = set(field_names(SERVICE.methods_by_name[name].input_type))
        body = re.fullmatch(r"={{ JSON\.stringify\(({.*})\) }}", request["jsonBody"])[1]
        sent = set(re.findall(r"[{,] (\w+):", body))
        assert sent and sent <= known
        assert name not in ("Capture", "Chat", "Forget") or "requestId" in sent


def test_nodes_are_stock_and_name_only_each_other(workflow):
    names = {node["name"] for node in workflow["nodes"]}
    linked = re.findall(r'"node": "(.+?)"', json.dumps(workflow["connections"]))
    mentioned = re.findall(r"\$\('(.+?)'\)", json.dumps(workflow["nodes"]))
    assert {*workflow["connections"], *linked} == names - {"Set-up"}
    assert set(mentioned) <= names
    packages = {node["type"].split(".")[0] for node in workflow["nodes"]}
    assert packages <= {"n8n-nodes-base", "@n8n/n8n-nodes-langchain"}


def test_webhooks_need_a_secret_that_is_not_in_the_file(workflow):
    assert {hook["authentication"] for hook in parameters(workflow, ".webhook")} == {"headerAuth"}
    assert not any("credentials" in node for node in workflow["nodes"])
    assert not any("headerParameters" in call for call in parameters(workflow, ".httpRequest"))


def test_n8n_keeps_no_copy_that_forget_would_miss(workflow):
    settings = workflow["settings"]
    assert settings["saveDataSuccessExecution"] == settings["saveDataErrorExecution"] == "none"
    assert not workflow.get("pinData")
