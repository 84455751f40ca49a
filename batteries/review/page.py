"""The reviewer's page: one HTML file. All but the sliders, charts, records and reply can be read without scripts."""

import base64
import hashlib
import html
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from string import Template

from batteries.analysis.certificate import as_percent
from batteries.base.errors import BadInput
from batteries.base.jsontext import as_text, to_json
from batteries.base.words import counted, percent
from batteries.charts.style import outcome_colours
from batteries.design.policy import Decision
from batteries.design.questions import Noul, Question
from batteries.engine.describe import condition_words
from batteries.engine.evaluate import outcome_names
from batteries.formats.exports import export
from batteries.review import summary
from batteries.review.experiment import Experiment, Figures
from batteries.review.files import INSTEAD_OF_A_PAGE, check_page_records, to_document
from batteries.review.reply import STANDING_WORDS, standing
from batteries.review.view import view_of

MAX_BYTES = 50_000_000

_HERE = Path(__file__).parent
_SCRIPTS = ("policy.js", "drawing.js", "records.js", "reply.js", "page.js")
_KINDS = {"noul": "yes or no", "choice": "one of these", "score": "a place on this scale"}


class Html(str):
    """Markup. Any other string is text, and is escaped wherever it is put."""


def _joined(parts: Iterable[object]) -> Html:
    return Html("".join(part if isinstance(part, Html) else html.escape(str(part)) for part in parts))


def tag(name: str, *children: object, **attributes: str) -> Html:
    """`name` may end in classes, as in "p.note"."""
    name, *classes = name.split(".")
    named = attributes | ({"class": " ".join(classes)} if classes else {})
    spelled = "".join(f' {key.replace("_", "-")}="{html.escape(value)}"' for key, value in named.items())
    return Html(f"<{name}{spelled}>{_joined(children)}</{name}>")


def write_page(experiment: Experiment) -> str:
    """It holds all that `experiment` does, so take the private parts out first."""
    check_page_records(experiment.size)
    script = "\n".join(['"use strict";', *map(_asset, _SCRIPTS)])
    held, left_out = summary.contents(experiment)
    parts: dict[str, Iterable[object]] = {
        "name": [experiment.name],
        "summary": _summary(experiment),
        "changes": _changes(experiment),
        "questions": map(_question, experiment.battery.questions),
        "policy": (_policy(experiment, decision) for decision in experiment.battery.policy.decisions),
        "code": [_code(experiment)],
        "origin": (_joined([tag("dt", name), tag("dd", value)]) for name, value in summary.origin(experiment)),
        "held": (tag("li", line) for line in held),
        "left_out": (tag("li", line) for line in left_out),
        "assumptions": _assumptions(experiment),
        "replies": (tag("p.note", tag("b", r), "\n", r.comment) for r in experiment.replies),
    }
    page = Template(_asset("page.html")).substitute(
        {name: _joined(part) for name, part in parts.items()},
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        experiment=_embedded(to_document(experiment)),
        view=_embedded(view_of(experiment)),
    )
    if (size := len(page.encode())) > MAX_BYTES:
        raise BadInput(
            f"The page would take {size / 1e6:.0f} MB, and the limit is {MAX_BYTES / 1e6:.0f} MB. {INSTEAD_OF_A_PAGE}"
        )
    return page


def _asset(name: str) -> str:
    return (_HERE / name).read_text(encoding="utf-8")


def _embedded(document: object) -> str:
    """Without a <, nothing in it can end the element."""
    return to_json(document).replace("<", "\\u003c")


def _summary(experiment: Experiment) -> Iterator[Html]:
    decision, *others = experiment.decisions
    status = STANDING_WORDS[standing(experiment.replies)] if experiment.replies else "For your review"
    yield tag("p.kicker", f"{status} · {experiment.battery.name} · {experiment.frozen_on}")
    yield tag("h1", experiment.name)
    yield tag(
        "p.lead",
        f"An AI model answers {counted(len(experiment.battery.questions), 'fixed question')} about each record, and "
        "says how sure it is. Rules then either handle the record automatically or hand it to a person. "
        f"This proposal sets those rules and their cut-offs, called thresholds, and was tried on "
        f"{counted(experiment.size, 'record')}.",
    )
    if experiment.note:
        yield tag("p.note", experiment.note)
    yield tag("p", tag("b", "What changes. "), summary.proposal(experiment))
    yield tag("div.cards", *_cards(experiment, decision))
    before = experiment.before.get(decision.name)
    sides = {"Baseline": before.figures} if before else {}
    yield _bars(decision, sides | {"Proposed": experiment.figures[decision.name]})
    yield from (tag("p.caveat", caveat) for caveat in summary.caveats(experiment))
    if others:
        heads = ("Other decisions", "Automated", "Checked", "Wrong", "Change outcome", "Certified")
        rows = (tag("tr", *(tag("td", cell) for cell in _row(experiment, other))) for other in others)
        yield tag("table.figures", tag("tr", *(tag("th", head) for head in heads)), *rows)


def _figure(experiment: Experiment, decision: Decision, what: str) -> Html:
    """Marked, so that an import can hold it against the answers."""
    place = experiment.battery.policy.decisions.index(decision)
    return tag("span", f"{getattr(experiment.figures[decision.name], what):,}", data_figure=f"{place} {what}")


def _row(experiment: Experiment, decision: Decision) -> list[object]:
    before, certificate = experiment.before.get(decision.name), experiment.certificate(decision)
    return [
        decision.name,
        *(_figure(experiment, decision, what) for what in ("automated", "scored", "wrong")),
        f"{int(before.changed.sum()):,}" if before else "–",
        f"at most {as_percent(certificate.limits.error)} wrong" if certificate else "no",
    ]


def _cards(experiment: Experiment, decision: Decision) -> Iterator[Html]:
    figures, before = experiment.figures[decision.name], experiment.before.get(decision.name)
    automated, scored, wrong = (_figure(experiment, decision, what) for what in ("automated", "scored", "wrong"))
    share = f"{percent(figures.automated / experiment.size)} of the records, by the decision “{decision.name}”."
    if before:
        changed = counted(int(before.changed.sum()), "record")
        share += f" The baseline automates {before.figures.automated:,}. The outcome changes for {changed}."
    yield _card("Handled automatically", [automated, tag("small", f" of {experiment.size:,}")], share)
    if figures.scored:
        rate = f"{percent(figures.wrong / figures.scored)} of the automated records whose right answer is known."
        if before:
            rate += f" The baseline gets {before.figures.wrong:,} of {before.figures.scored:,} wrong."
        yield _card("Wrong among those", [wrong, tag("small", " of ", scored, " checked")], rate)
    else:
        yield _card(
            "Wrong among those", ["Unknown" if figures.automated else "None"], "No automated record was checked."
        )
    if certificate := experiment.certificate(decision):
        limits = certificate.limits
        automatic = "automated records" + " that can be checked" * bool(certificate.evidence.partly_labelled)
        promise = (
            f"A statistical test shows with {as_percent(limits.confidence)} confidence that, on records like these, "
            f"{limits.words(automatic)}."
        )
        if certificate.earlier_attempts:
            promise += f" It follows {counted(certificate.earlier_attempts, 'earlier attempt')}."
        yield _card("How sure that is", ["Certified"], promise, ".good")
    else:
        yield _card("How sure that is", ["Not certified"], summary.sureness(experiment, decision), ".doubtful")


def _card(title: str, headline: list[object], words: str, look: str = "") -> Html:
    return tag(f"div.card{look}", tag("h2", title), tag("p.big", *headline), tag("p", words))


def _bars(decision: Decision, sides: Mapping[str, Figures]) -> Html:
    colours = dict(zip(outcome_names(decision), outcome_colours(decision), strict=True))
    handled = {outcome.name: " (automatic)" if outcome.automatic else " (a person)" for outcome in decision.outcomes}
    names = list(dict.fromkeys(name for figures in reversed(list(sides.values())) for name in figures.outcomes))

    def paint(name: str) -> str:
        return f"background:{colours.get(name, colours['undecided'])}"

    def bar(figures: Figures) -> Iterator[Html]:
        for name in names:
            if number := figures.outcomes.get(name):
                yield tag("i", style=f"{paint(name)};flex-grow:{number}", title=f"{name}: {number:,}")

    def key(name: str) -> Html:
        counts = " → ".join(f"{figures.outcomes.get(name, 0):,}" for figures in sides.values())
        return tag("span", tag("i.dot", style=paint(name)), name, handled.get(name, ""), " ", tag("b", counts))

    bars = (_joined([tag("span", side), tag("div.split", *bar(figures))]) for side, figures in sides.items())
    return tag("div.bars", *bars, tag("p.legend", *map(key, names)))


def _changes(experiment: Experiment) -> Iterator[Html]:
    if experiment.baseline and (changed := summary.redesigned(experiment.baseline.battery, experiment.battery)):
        yield tag("h3", "Against the baseline")
        for name, lines in changed.items():
            marked = (tag("del" if line.startswith("-") else "ins", line) for line in lines)
            yield tag("div.question", tag("b", name), tag("div.lines", *marked))


def _question(question: Question) -> Html:
    if isinstance(question, Noul):
        members = [(name, text) for name, text in (("Yes", question.true), ("No", question.false)) if text]
    else:
        members = [(option.name, option.description or "") for option in question.options]
    return tag(
        "div.question",
        tag("p", tag("b", question.key), tag("small", f" · {_KINDS[question.kind]}")),
        tag("p", as_text(question.instructions or "")),
        tag("dl", *(_joined([tag("dt", name), tag("dd", as_text(text))]) for name, text in members)),
    )


def _policy(experiment: Experiment, decision: Decision) -> Html:
    battery = experiment.battery
    steps = [(f"If {condition_words(battery, rule.when)}", rule.outcome, rule.reason) for rule in decision.rules]
    items = []
    for words, reached, reason in [*steps, ("Otherwise", decision.default, decision.default_reason)]:
        outcome = decision.outcome(reached)
        about = ["automatic" if outcome.automatic else "goes to a person", summary.any_reason(battery, reason)]
        items += [tag("li", f"{words}: ", tag("b", outcome.name), tag("small", " · ".join(["", *filter(None, about)])))]
    applies = [tag("p", f"Only when {condition_words(battery, decision.only_when)}.")] if decision.only_when else []
    return tag("div.policy", tag("h3", decision.name), *applies, tag("ol", *items))


def _code(experiment: Experiment) -> str:
    try:
        return export(experiment.battery, "dataclass", experiment.study.run).text
    except BadInput:  # a question that the plugin cannot send
        return export(experiment.battery, "sdk", experiment.study.run).text


def _assumptions(experiment: Experiment) -> Iterator[Html]:
    for certificate in experiment.certificates:
        yield tag("h3", f"What the certificate for “{certificate.decision}” rests on")
        yield tag("p", f"{certificate.statement()} {certificate.basis()}")
        yield tag("ul", *(tag("li", assumption) for assumption in certificate.assumptions))
