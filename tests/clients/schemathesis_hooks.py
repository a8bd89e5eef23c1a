"""Steers the run to stored data, and names the refusals that no schema can foresee."""

import functools
import json
import os
import re
import uuid

import httpx2
import schemathesis
from schemathesis.openapi.checks import RejectedPositiveData

# These depend on what is stored.
STATE_REASONS = {"ERASED", "REQUEST_ID_REUSED", "WRONG_STATE"}
# Tokens that the gateway gave out, the project's name, and values that must agree with others.
BOUND_FIELDS = re.compile(r"pageToken|cursor|intoUserId|chunking\.overlap|records\[.*")


@functools.cache
def own_key():
    listed = httpx2.post(
        f"{os.environ['KEEPSAKE_URL']}/v1/list-keys",
        headers={"authorization": f"Bearer {os.environ['KEEPSAKE_API_KEY']}"},
        json={"pageSize": 1000},
    )
    return listed.raise_for_status().json()["keys"][-1]["id"]


@schemathesis.hook
def before_call(context, case, kwargs):
    if not isinstance(case.body, dict):
        return
    if case.body.get("keyId") == own_key():
        case.body["keyId"] = str(uuid.UUID(int=0))
    if case.meta.generation.mode.is_positive and len(case.body.get("userId") or "") % 4:
        case.body["userId"] = "ada"


@schemathesis.hook
def filter_failure(context, failure, case, response):
    if not isinstance(failure, RejectedPositiveData):
        return True
    error = response.json()["error"]
    is_foreseen = (
        error["reason"] in STATE_REASONS
        or BOUND_FIELDS.fullmatch(error["field"])
        or (case.path, error["field"]) == ("/v1/erase-project", "name")
        or (error["field"] == "turns[0].text" and case.body.get("action"))
        # A limit counts bytes, where maxLength counts characters.
        or (error["reason"] == "FIELD_TOO_LARGE" and not is_ascii(case.body))
    )
    return not is_foreseen


def is_ascii(body):
    return json.dumps(body, ensure_ascii=False).isascii()
