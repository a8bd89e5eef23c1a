"""A fake of OpenAI's chat completions, which keeps what it was asked."""

import json
import re
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from threading import Thread

KEY = "the-fake-model's-key"
ROLES = {"system", "developer", "user", "assistant", "tool"}


class Model(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.prompts = []
        #: Runs before each reply.
        self.hook = lambda: None
        self._replies = count(1)

    def answer(self, request):
        if "response_format" in request:
            return {"content": '{"memories": [], "forget": []}'}
        self.prompts.append("\n".join(map(text, request["messages"])))
        self.hook()
        last = request["messages"][-1]
        wanted = re.search(r"Look up (.+)\.$", text(last))
        if wanted and last["role"] == "user" and request.get("tools"):
            name = request["tools"][0]["function"]["name"]
            function = {"name": name, "arguments": json.dumps({"query": wanted[1]})}
            return {"tool_calls": [{"id": "call_1", "type": "function", "function": function}]}
        # As with a real model, no two replies are the same.
        return {"content": f"Noted, for the {next(self._replies)}th time."}


def text(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        roles = {message["role"] for message in request.get("messages", [])}
        if self.path != "/v1/chat/completions":
            return self.refuse(404, "no such path")
        if self.headers["authorization"] != f"Bearer {KEY}":
            return self.refuse(401, "wrong key")
        if not (request.get("model") and roles and roles <= ROLES) or None in request.values():
            return self.refuse(400, "malformed request")
        if text(request["messages"][-1]).endswith("Refuse this."):
            return self.refuse(400, "refused")

        message = {"role": "assistant", "content": None} | self.server.answer(request)
        end = {"index": 0, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
        head = {"id": "chatcmpl-1", "created": 1, "model": request["model"]}
        if not request.get("stream"):
            usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
            whole = {"object": "chat.completion", "choices": [end | {"message": message}]}
            return self.send(200, "application/json", json.dumps(head | whole | {"usage": usage}))
        words = re.findall(r"\S+\s*", message["content"])
        choices = [{"index": 0, "delta": {"role": "assistant", "content": word}} for word in words]
        chunks = [json.dumps(head | {"choices": [one]}) for one in [*choices, end | {"delta": {}}]]
        self.send(200, "text/event-stream", "".join(f"data: {c}\n\n" for c in [*chunks, "[DONE]"]))

    def refuse(self, status, message):
        error = {"message": message, "type": "invalid_request_error", "param": None, "code": None}
        self.send(status, "application/json", json.dumps({"error": error}))

    def send(self, status, kind, body):
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def serve():
    with Model() as model:
        Thread(target=model.serve_forever, daemon=True).start()
        yield model
        model.shutdown()
