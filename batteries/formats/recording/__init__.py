"""Recordings: a record and its answers on each line. Scripts, run output and production logs all take this form.

run = read_recording(battery, lines)
lines = write_recording(run)

Other programs' logs are read as recordings too: `recording_lines` finds their requests and answers by shape.
"""

from batteries.formats.recording.lines import FORMAT, Line, LineReader, Stage, parse_line, parse_lines, parse_stages
from batteries.formats.recording.logs import log_lines, recording_lines
from batteries.formats.recording.reading import read_batches, read_recording
from batteries.formats.recording.ties import Ties
from batteries.formats.recording.writing import replies_of, reply_of, stage_of, write_recording

__all__ = [
    "FORMAT",
    "Line",
    "LineReader",
    "Stage",
    "Ties",
    "log_lines",
    "parse_line",
    "parse_lines",
    "parse_stages",
    "read_batches",
    "read_recording",
    "recording_lines",
    "replies_of",
    "reply_of",
    "stage_of",
    "write_recording",
]
