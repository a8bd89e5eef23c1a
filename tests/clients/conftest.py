"""The stack that tests/e2e/official_clients.rs has started."""

import os
import uuid

import httpx2
import pytest


@pytest.fixture
def user():
    return f"user-{uuid.uuid4()}"


@pytest.fixture
def call(user):
    """Makes one of Keepsake's own calls, for the test's user where it takes one."""

    def call(name, /, **body):
        response = httpx2.post(
            f"{os.environ['KEEPSAKE_URL']}/v1/{name}",
            headers={"authorization": f"Bearer {os.environ['KEEPSAKE_API_KEY']}"},
            json=body if name == "create-key" else {"userId": user, **body},
            timeout=120,
        )
        return response.raise_for_status().json()

    return call
