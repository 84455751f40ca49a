import gzip
from contextlib import closing

import pytest

from batteries.base.errors import BadInput
from batteries.formats.capture_file import CaptureFile

LINE = '{"id":"0a1b2c3d-1","time":"2027-01-01T00:00:00.000Z","state":"é","questions":{},"backend":"live"}\n'.encode()


def append(path):
    with closing(CaptureFile(path)) as file:
        file.append(LINE)
    return path.read_bytes()


def test_a_new_capture_is_private_and_is_added_to(tmp_path):
    path = tmp_path / "capture.jsonl"
    assert [append(path), append(path)] == [LINE, LINE * 2]
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_line_that_was_torn_anywhere_is_dropped_and_a_whole_one_is_kept(tmp_path):
    path = tmp_path / "capture.jsonl"
    for before, shortest in ((LINE, 0), (b"", 30)):
        for length in range(shortest, len(LINE)):
            path.write_bytes(before + LINE[:length])
            assert append(path) == before + LINE * (2 if length == len(LINE) - 1 else 1)
    path.write_bytes(LINE + b"a note")
    assert append(path) == LINE + b"a note\n" + LINE


@pytest.mark.parametrize(
    "content",
    [
        b"import os\n",
        b"{",
        b'{\n "format": 1\n}\n',
        b'{"id":"r1","state":"x","answers":{}}\n',
        b'{"id":"r1","state":"cut o',
        b"\n\ntext",
        gzip.compress(LINE, mtime=0),
        LINE.decode().encode("utf-16"),
    ],
)
def test_another_kind_of_file_is_left_alone(tmp_path, content):
    path = tmp_path / "other.jsonl"
    path.write_bytes(content)
    with pytest.raises(BadInput, match="is not a capture"):
        append(path)
    assert path.read_bytes() == content


def test_a_capture_that_is_moved_away_starts_afresh(tmp_path):
    path = tmp_path / "capture.jsonl"
    with closing(CaptureFile(path)) as file:
        file.append(LINE)
        moved = path.rename(tmp_path / "yesterday.jsonl")
        file.append(LINE)
    assert path.read_bytes() == moved.read_bytes() == LINE
