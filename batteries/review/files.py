"""Experiments and replies as files. Reading one parses JSON and recounts; nothing in it is ever executed."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from batteries.base.errors import BadInput
from batteries.base.jsontext import pretty_json
from batteries.design.withheld import has_stand_ins
from batteries.formats.load import reading
from batteries.formats.text import parse_json
from batteries.review.experiment import Experiment
from batteries.review.figures import Figures
from batteries.review.reply import Reply

FORMAT = 1
MAX_BYTES = 500_000_000
MAX_PAGE_RECORDS = 200_000
INSTEAD_OF_A_PAGE = "Share a run on a random sample, or the experiment's JSON or summary."

_EMBEDDED = re.compile(rb'<script (?=[^>]*\bid="experiment")[^>]*>([^<]*)</script>')
_SHOWN = re.compile(r'data-figure="(\d{1,6}) (automated|scored|wrong)">([^<]{0,40})<')


@dataclass(frozen=True)
class Opened:
    """An experiment that was read from a file and recounted."""

    #: With the figures that its answers give, whatever the file says.
    experiment: Experiment
    #: A sentence for each thing that the file states and its answers do not bear out.
    mismatches: list[str]


def to_document(experiment: Experiment) -> dict[str, Any]:
    """Give the JSON document of an experiment."""
    head = {"format": FORMAT, "kind": "experiment", "fingerprint": experiment.fingerprint}
    return head | experiment.model_dump(mode="json")


def write_experiment(experiment: Experiment) -> str:
    """Write an experiment as the text of a JSON file."""
    text = pretty_json(to_document(experiment)) + "\n"
    _check_bytes(text.encode())  # it could not be read back
    return text


def check_page_records(size: int) -> None:
    """Refuse more records than a reviewer's page holds."""
    if size > MAX_PAGE_RECORDS:
        raise BadInput(f"A reviewer's page holds up to {MAX_PAGE_RECORDS:,} records. {INSTEAD_OF_A_PAGE}")


def from_document(document: Any) -> Experiment:
    """Read an experiment as it is stated, without a recount."""
    body = _body(document, "experiment")
    body.pop("fingerprint", None)
    return Experiment.parse(body)


def read(data: bytes, *, for_page: bool = False) -> Opened | Reply:
    """Read a reviewer's page, an experiment's JSON or a reply. `for_page` first refuses what no page can hold."""
    _check_bytes(data)
    if not data or data.isspace():
        raise BadInput("The file is empty.")
    embedded = _EMBEDDED.search(data)
    if not embedded and re.match(rb"\W*<", data):
        raise BadInput("This page holds no experiment. Use the file as it was sent, not a copy of what it shows.")
    document = parse_json(embedded[1] if embedded else data)
    if isinstance(document, dict) and document.get("kind") == "reply":
        return Reply.parse(_body(document, "reply"))
    stated = from_document(document)
    if for_page:
        check_page_records(stated.size)
    counted = stated.recounted()
    mismatches = list(_mismatches(stated, counted))
    if embedded:
        mismatches += _misshown(counted, data.decode(errors="replace"))
    if altered := document.get("fingerprint") != counted.fingerprint:
        mismatches += ["The battery, answers, labels or note are not those that its fingerprint was made from."]
    if (unfit := list(_unfit_certificates(counted))) or altered:
        counted, mismatches = counted.amended(certificates=()), mismatches + unfit
    experiment = counted.amended(replies=())
    for reply in counted.replies:
        try:
            experiment = experiment.with_reply(reply)
        except BadInput as error:
            mismatches += [f"The reply of {reply.reviewer} is left out. {error}"]
    return Opened(experiment, mismatches)


def is_experiment(path: Path) -> bool:
    """Tell an experiment from a battery, which may be FILE.py:NAME."""
    if path.suffix.lower() in (".html", ".htm"):
        return True
    if path.suffix.lower() == ".py" or not path.is_file():
        return False
    return bool(re.search(rb'"kind"\s*:\s*"experiment"', _bytes(path)))


def load_experiment(path: Path, *, for_page: bool = False) -> Opened:
    """Read and recount the experiment in a JSON file or a page."""
    with reading(path):
        if isinstance(found := read(_bytes(path), for_page=for_page), Reply):
            raise BadInput("This is a reply. Give its experiment here, and the reply after --reply.")
        return found


def attach_reply(experiment: Experiment, path: Path) -> Experiment:
    """Attach the reply in a file to its experiment."""
    with reading(path):
        if not isinstance(found := read(_bytes(path)), Reply):
            raise BadInput("This is an experiment, not a reply.")
        return experiment.with_reply(found)


def _bytes(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(MAX_BYTES + 1)


def _check_bytes(data: bytes) -> None:
    if len(data) > MAX_BYTES:
        raise BadInput(f"An experiment's file may have up to {MAX_BYTES // 10**6} MB. Use fewer records.")


def _body(document: Any, kind: str) -> dict[str, Any]:
    if not isinstance(document, dict) or document.get("kind") != kind:
        raise BadInput(
            "This is neither an experiment, a reviewer's page nor a reply: its “kind” is not “experiment” or “reply”."
        )
    if (number := document.get("format")) != FORMAT:
        if isinstance(number, int) and number > FORMAT:
            raise BadInput(f"The {kind} has format {number}. Upgrade Battery Designer to read it.")
        raise BadInput(f"The {kind}'s “format” must be the number {FORMAT}.")
    return {key: value for key, value in document.items() if key not in ("format", "kind")}


def _mismatches(stated: Experiment, counted: Experiment) -> Iterator[str]:
    yield from _differing(stated.figures, counted.figures, "")
    if stated.baseline and counted.baseline:
        yield from _differing(stated.baseline.figures, counted.baseline.figures, " in the version before")


def _differing(stated: Mapping[str, Figures], counted: Mapping[str, Figures], where: str) -> Iterator[str]:
    def flat(figures: Figures | None) -> dict[str, int]:
        if figures is None:
            return {}
        totals = {"automated": figures.automated, "judged": figures.scored, "wrong": figures.wrong}
        return totals | {f"“{name}”": number for name, number in figures.outcomes.items()}

    for decision in {**counted, **stated}:
        said, found = flat(stated.get(decision)), flat(counted.get(decision))
        for what in said | found:
            if said.get(what, 0) != found.get(what, 0):
                yield (
                    f"For “{decision}”{where}, the file says {said.get(what, 0):,} {what}, "
                    f"but its answers give {found.get(what, 0):,}."
                )


def _misshown(experiment: Experiment, page: str) -> Iterator[str]:
    """Check the figures of the page's first screen, which is plain HTML and could be edited by itself."""
    names = {str(position): each.name for position, each in enumerate(experiment.battery.policy.decisions)}
    for position, what, shown in dict.fromkeys(_SHOWN.findall(page)):
        if position in names and shown != (found := f"{getattr(experiment.figures[names[position]], what):,}"):
            yield f"For “{names[position]}”, the page shows {shown} {what}, but its answers give {found}."


def _unfit_certificates(experiment: Experiment) -> Iterator[str]:
    """Name each certificate that the experiment's battery, answers or labels do not bear out."""
    for certificate in experiment.certificates:
        figures, evidence = experiment.figures.get(certificate.decision), certificate.evidence
        wording = experiment.battery.wording_fingerprint
        if has_stand_ins(experiment.battery) and certificate.wording_fingerprint == experiment.wording:
            certificate = certificate.replace(wording_fingerprint=wording)  # it is about what they stand in for
        reasons = certificate.lapsed_by(experiment.battery)
        if not certificate.answered_by(experiment.sources):
            reasons += ["The answers come from another model, backend or server."]
        # The tested records are some of the labelled ones.
        if not figures or evidence.automated != figures.automated or evidence.scored > figures.scored:
            reasons += ["Its counts are not those of the answers."]
        elif not 0 <= figures.wrong - evidence.wrong <= figures.scored - evidence.scored:
            reasons += ["Its count of wrong records is not that of the labels."]
        if reasons:
            yield f"The certificate for “{certificate.decision}” does not fit. {' '.join(reasons)}"
