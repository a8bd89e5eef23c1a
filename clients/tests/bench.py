"""Answers each line of [client, call, request] with the seconds that the call took."""

import asyncio
import json
import re
import subprocess
import sys
import time

from keepsake_client import AsyncKeepsake, Keepsake
from server import CLIENTS


def snake_case(name):
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


async def main(node):
    clients = {"Python": Keepsake(), "Python, async": AsyncKeepsake()}
    for line in sys.stdin:
        client, call, request = json.loads(line)
        if client == "TypeScript":
            node.stdin.write(line)
            print(node.stdout.readline(), end="", flush=True)
            continue
        method = getattr(clients[client], snake_case(call))
        fields = {snake_case(name): value for name, value in request.items()}
        start = time.perf_counter()
        answer = method(**fields)
        if asyncio.iscoroutine(answer):
            await answer
        print(time.perf_counter() - start, flush=True)


script = ["node", CLIENTS / "typescript/test/bench.js"]
pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
with subprocess.Popen(script, **pipes, text=True, bufsize=1) as node:
    asyncio.run(main(node))
