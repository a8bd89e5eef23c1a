"""Runs n8n with the workflows, set up as the manual tells a user to."""

import json
import socket
import subprocess
import time
import urllib.error
import urllib.request
from contextlib import contextmanager
from typing import NamedTuple

from model import KEY
from server import CLIENTS, environment, run

SECRET = "the-callers-secret"
NO_OUTSIDE_CALLS = {
    "N8N_DIAGNOSTICS_ENABLED": "false",
    "N8N_VERSION_NOTIFICATIONS_ENABLED": "false",
    "N8N_TEMPLATES_ENABLED": "false",
    "N8N_DISABLED_MODULES": "community-packages,mcp-registry,instance-ai,agents",
    "N8N_LICENSE_AUTO_RENEW_ENABLED": "false",
    "N8N_DYNAMIC_BANNERS_ENABLED": "false",
    "EXTERNAL_FRONTEND_HOOKS_URLS": "",
}


class Answer(NamedTuple):
    status: int
    text: str

    @property
    def json(self):
        return json.loads(self.text)


def request(url, body=None, headers=None):
    data = None if body is None else json.dumps(body).encode()
    headers = {"content-type": "application/json"} | (headers or {})
    try:
        response = urllib.request.urlopen(urllib.request.Request(url, data, headers), timeout=120)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return Answer(response.status, response.read().decode())


def configured(file, address, variant="", **credentials):
    """A workflow with its address and credentials. A variant has webhooks of its own."""
    workflow = json.loads((CLIENTS / "n8n" / file).read_text().replace("127.0.0.1:8420", address))
    workflow["id"] += variant
    for node in workflow["nodes"]:
        kind = {
            "webhook": "httpHeaderAuth",
            "httpRequest": "httpBearerAuth",
            "lmChatOpenAi": "openAiApi",
        }.get(node["type"].split(".")[-1])
        if name := credentials.get(kind, kind):
            node["credentials"] = {kind: {"id": name, "name": name}}
        if "webhookId" in node:
            node["parameters"]["path"] += variant
        for setting in node["parameters"].get("assignments", {}).get("assignments", []):
            if setting["name"] == "repeatSeconds":
                # Room for a busy machine.
                setting["value"] = 8
    return workflow


def is_registered(webhook):
    """Then it refuses a call without the secret. While n8n starts, it answers 200 or 404."""
    try:
        return request(webhook, {}).status in (403, 500)
    except OSError:
        return False


@contextmanager
def held_port():
    """A port of ours, where nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield str(held.getsockname()[1])


@contextmanager
def serve(folder, workflows, server, model):
    with held_port() as port, held_port() as broker:
        env = environment(
            N8N_USER_FOLDER=str(folder),
            N8N_LISTEN_ADDRESS="127.0.0.1",
            N8N_PORT=port,
            N8N_RUNNERS_BROKER_PORT=broker,
            **NO_OUTSIDE_CALLS,
        )
    secrets = [
        ("httpHeaderAuth", "httpHeaderAuth", {"name": "x-secret", "value": SECRET}),
        ("httpBearerAuth", "httpBearerAuth", {"token": server.key}),
        ("wrongKey", "httpBearerAuth", {"token": "wrong"}),
        ("openAiApi", "openAiApi", {"apiKey": KEY, "url": model.url}),
    ]
    credentials = [{"id": id, "name": id, "type": kind, "data": data} for id, kind, data in secrets]
    for kind, content in ("credentials", credentials), ("workflow", workflows):
        (folder / kind).write_text(json.dumps(content))
        run("n8n", f"import:{kind}", f"--input={folder / kind}", env=env)
    for workflow in workflows:
        run("n8n", "publish:workflow", f"--id={workflow['id']}", env=env)

    url = f"http://127.0.0.1:{port}"
    nodes = [node for workflow in workflows for node in workflow["nodes"]]
    paths = [node["parameters"]["path"] for node in nodes if "webhookId" in node]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(["n8n", "start"], env=env, stdout=log, stderr=log) as process,
    ):
        try:
            deadline = time.monotonic() + 180
            while not all(is_registered(f"{url}/webhook/{path}") for path in paths):
                is_starting = process.poll() is None and time.monotonic() < deadline
                assert is_starting, (folder / "log").read_text()
                time.sleep(0.5)
            yield url
        finally:
            process.terminate()
