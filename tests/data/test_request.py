"""What a request is estimated to cost."""

from batteries.design.battery import Battery
from batteries.design.questions import Noul
from batteries.engine.requests import request_for_state

BATTERY = Battery(name="B", questions=[Noul(key="urgent", instructions="Is it urgent?")])


def test_tokens_are_estimated_from_bytes_not_characters():
    empty, english, japanese = (request_for_state(BATTERY, text).tokens() for text in ("", "a" * 2000, "請" * 2000))
    assert (round(english - empty, -1), round(japanese - empty, -1)) == (440, 1330)
