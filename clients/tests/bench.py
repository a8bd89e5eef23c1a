"""Times a recall of ten items through each client and bare, in turns, so that noise hits all."""

import asyncio
import json
import statistics
import time

import grpc

from keepsake_client import AsyncKeepsake, Keepsake
from keepsake_client.generated.clients import _Recall
from server import CLIENTS, dev, run

ROUNDS, WARM_UP = 1000, 200
QUERY = {"user_id": "ada", "query": "Where did I sail?"}


async def medians(*calls):
    samples = [[] for _ in calls]
    for _ in range(WARM_UP + ROUNDS):
        for call, taken in zip(calls, samples, strict=True):
            start = time.perf_counter()
            answer = call()
            answer = await answer if hasattr(answer, "__await__") else answer
            taken.append((time.perf_counter() - start) * 1000)
            assert len(answer.items) == 10
    return [statistics.median(taken[WARM_UP:]) for taken in samples]


async def python(server, api, kind):
    client, bare = (
        kind(server.grpc, api_key=server.key),
        _Recall.bind(api.insecure_channel(server.grpc)),
    )
    metadata = [("authorization", f"Bearer {server.key}")]
    return await medians(
        lambda: bare(_Recall.request(**QUERY), metadata=metadata), lambda: client.recall(**QUERY)
    )


def row(name, bare, own):
    print(f"{name:<24}{bare:>10.3f}{own:>10.3f}{own - bare:>+10.3f}")


with dev() as server, Keepsake(server.grpc, api_key=server.key) as seed:
    turns = [{"role": "user", "text": f"On day {n} I sailed to island {n}."} for n in range(100)]
    seed.capture(user_id="ada", session_id="log", turns=turns, wait=True)

    print(f"{f'p50 of {ROUNDS}, in ms':<24}{'bare gRPC':>10}{'client':>10}{'added':>10}")
    row("Python", *asyncio.run(python(server, grpc, Keepsake)))
    row("Python, async", *asyncio.run(python(server, grpc.aio, AsyncKeepsake)))
    env = server.environment(KEEPSAKE_API_KEY=server.key)
    script = CLIENTS / "typescript/test/bench.js"
    bare, fetch, own = json.loads(run("node", script, str(ROUNDS), str(WARM_UP), env=env))
    row("TypeScript", bare, own)
    row("  of which bare fetch", bare, fetch)
