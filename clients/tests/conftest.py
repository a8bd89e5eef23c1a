import asyncio
import inspect
import uuid

import pytest

import model as fake
from keepsake_client import AsyncKeepsake, Keepsake
from server import dev


@pytest.fixture(scope="session")
def model():
    with fake.serve() as model:
        yield model


@pytest.fixture(scope="session")
def server(model):
    with dev(
        KEEPSAKE_OPENAI_BASE_URL=model.url,
        KEEPSAKE_OPENAI_API_KEY=fake.KEY,
        KEEPSAKE_CHAT_MODEL="fake",
    ) as server:
        yield server


@pytest.fixture
def user():
    return str(uuid.uuid4())


@pytest.fixture
def direct(server):
    with Keepsake(server.grpc, api_key=server.key) as client:
        yield client


class Blocking:
    """Lets one test drive either client."""

    def __init__(self, client, loop):
        self._client, self._run = client, loop.run_until_complete

    def __getattr__(self, name):
        def call(**arguments):
            outcome = getattr(self._client, name)(**arguments)
            return self._each(outcome) if inspect.isasyncgen(outcome) else self._run(outcome)

        return call

    def _each(self, stream):
        while item := self._run(anext(stream, None)):
            yield item


@pytest.fixture(params=["sync", "async"])
def connect(request, server):
    loop, clients = asyncio.new_event_loop(), []

    def connect(address=server.grpc, api_key=server.key, **options):
        if request.param == "sync":
            clients.append(Keepsake(address, api_key=api_key, **options))
        else:
            clients.append(Blocking(AsyncKeepsake(address, api_key=api_key, **options), loop))
        return clients[-1]

    yield connect
    loop.run_until_complete(loop.shutdown_asyncgens())
    for client in clients:
        client.close()
    loop.close()
