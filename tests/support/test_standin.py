"""The stand-in is only worth testing against if it behaves like the exchanges recorded from the real service."""

import json

import httpx
import pytest
import typesafe_sdk


def shape(value):
    if isinstance(value, dict):
        return {name: shape(part) for name, part in value.items() if name not in ("input", "ctx")}
    return [shape(part) for part in value] if isinstance(value, list) else type(value)


def test_recorded_requests_get_replies_of_the_recorded_shape(standin, shared):
    paths = sorted((shared / "recordings/wire").glob("*.json"))
    assert len(paths) == 7
    for path in paths:
        recorded = json.loads(path.read_text())
        request, key = recorded["request"], "wrong" if recorded["status"] == 401 else standin.key
        response = httpx.request(
            request["method"],
            standin.url + request["path"],
            json=request["json"],
            headers={"authorization": f"Bearer {key}"},
            trust_env=False,
        )
        assert response.status_code == recorded["status"], path.name
        assert shape(response.json()) == shape(recorded["body"]), path.name
        assert recorded["headers"].keys() <= response.headers.keys()


def test_the_official_sdk_reads_its_answers_and_errors(standin):
    questions = {
        "tone": {"type": "score", "criteria": ["calm", "angry"]},
        "late": {"type": "noul", "instructions": "?"},
    }
    with typesafe_sdk.TypeSafeClient() as client:
        reply = client.system_one(state="Where is it?", questions=questions)
        assert (reply.model, list(reply.answers)) == ("jev-1.14.0", ["tone", "late"])
        with pytest.raises(typesafe_sdk.TypeSafeAPIError, match="Unknown model"):
            client.system_one(state="Where is it?", questions=questions, model="jev-0")
