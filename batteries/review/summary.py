"""An experiment in words, the same on the reviewer's page, in the app and in a pull request."""

from collections.abc import Sequence
from typing import NamedTuple

from batteries.analysis import slices
from batteries.analysis.differences import DESIGN, diff_lines, differences, moved_thresholds
from batteries.analysis.metrics import wilson
from batteries.base.words import counted, out_of, span
from batteries.data import answers
from batteries.data.answers import LIVE, LOCAL, SCRIPTED
from batteries.data.examples import FLATTERED_BY_EXAMPLES
from batteries.design.battery import Battery
from batteries.design.policy import Decision, Reason
from batteries.design.withheld import has_example_text, has_stand_ins
from batteries.engine.describe import reason_words
from batteries.review.effects import Effect
from batteries.review.experiment import DETAIL_PARTS, Experiment
from batteries.review.fields import comparisons_of_fields
from batteries.review.figures import Figures

_BACKENDS = {LIVE: "asked of the service", SCRIPTED: "replayed from a script", LOCAL: "from a local model"}
_MAX_NAMED = 4
#: Without a certificate, a slice is too thin if its labels could not show this limit.
_DEFAULT_ERROR_LIMIT = 0.05


def sureness(experiment: Experiment, decision: Decision) -> str:
    """Say how far a decision's share of mistakes can be trusted on new records."""
    if certificate := experiment.certificate(decision):
        return f"{certificate.statement()} {certificate.basis()}"
    figures, noun = experiment.figures[decision.name], experiment.level.noun
    if not figures.scored:
        return f"No automated {noun} has a known right answer, so nothing can be said about mistakes."
    if experiment.picked:
        return f"Some of the checked {noun}s were not chosen at random, so their share of mistakes is no forecast."
    return (
        f"The true share of mistakes may be {span(wilson(figures.wrong, figures.scored))} (a 95% interval). "
        f"If the thresholds were chosen on these same {noun}s, expect worse on new ones."
    )


def outlook(experiment: Experiment) -> list[str]:
    """Say what the leading certificate means for a volume of records, if there is one that says."""
    for decision in experiment.decisions:
        if (certificate := experiment.certificate(decision)) and (sentences := certificate.outlook_sentences()):
            subject = f"By the decision “{decision.name}”: " if len(experiment.figures) > 1 else ""
            return [subject + sentences[0], *sentences[1:]]
    return []


def slice_sentences(experiment: Experiment) -> dict[str, list[str]]:
    """Say who bears the errors of the leading decision and of each certified one, if the columns are included."""
    with_columns, found = experiment.count_details("meta"), {}
    if not with_columns:
        return {}
    leading = experiment.decisions[0]
    if with_columns < experiment.size:
        # The records that keep their columns are the wrong ones first, so their error rates would mislead.
        return {
            leading.name: [f"Only some {experiment.level.noun}s have their columns here, so no groups are compared."]
        }
    columns = slices.meta_columns([detail.meta for detail in sorted(experiment.details, key=lambda each: each.row)])
    for decision in experiment.study.battery.policy.decisions:
        certificate = experiment.certificate(decision)
        if certificate or decision.name == leading.name:
            limit = certificate.limits.error if certificate else _DEFAULT_ERROR_LIMIT
            found[decision.name] = slices.findings(experiment.study, decision, columns, limit).sentences()
    return {name: sentences for name, sentences in found.items() if sentences}


def caveats(experiment: Experiment) -> list[str]:
    """Say what a reader must know about where the answers and examples came from."""
    sources = experiment.sources
    found = answers.caveats(source._replace(endpoint="") for source in sources)
    if any(source.endpoint for source in sources):
        found.append("Another server answered, not TypeSafe's own. Its address is left out.")
    if experiment.quoted:
        found.append(FLATTERED_BY_EXAMPLES)
    if len({source.model for source in sources} - {""}) > 1:
        found.append("More than one model answered.")
    return found


def origin(experiment: Experiment) -> list[tuple[str, str]]:
    """List the facts about where an experiment comes from, each with its heading."""
    sources, rows = experiment.sources, [f"{experiment.size:,}"]
    if unanswered := int((experiment.study.run.source_codes < 0).sum()):
        rows.append(f"{unanswered:,} without answers")
    if experiment.sealed:
        rows.append(f"the labels of {experiment.sealed:,} are sealed: held back for a later test")
    if experiment.quoted:
        rows.append(f"{experiment.quoted:,} left out, as the wording quotes them as examples")
    return [
        ("Answers", ", ".join(dict.fromkeys(_how_answered(source) for source in sources))),
        ("Model", ", ".join(dict.fromkeys(source.model or "none named" for source in sources))),
        ("Answered on", str(experiment.answered_on or "not recorded")),
        ("Prepared on", str(experiment.frozen_on)),
        (f"{experiment.level.noun.capitalize()}s", "; ".join(rows)),
        ("Fingerprint", experiment.fingerprint),
    ]


def any_reason(battery: Battery, reason: Reason) -> str:
    """Word a rule's reason without the values that it shows of one record."""
    return reason_words(battery, reason, lambda _: "…")


def redesigned(before: Battery, after: Battery) -> dict[str, list[str]]:
    """Give the lines of wording and rules that differ, apart from the values of thresholds."""
    return diff_lines(differences(before, after), DESIGN)


def proposal(experiment: Experiment) -> str:
    """Say what the experiment's battery changes in its baseline."""
    baseline, battery = experiment.baseline, experiment.battery
    if baseline is None:
        return "No earlier version was given to compare with."
    parts = []
    if moved := [str(move) for move in moved_thresholds(baseline.battery, battery)]:
        parts.append(f"moves the {'thresholds' if len(moved) > 1 else 'threshold'} {_first_few(moved, 'threshold')}")
    if changed := list(redesigned(baseline.battery, battery)):
        parts.append(f"changes the wording or rules of {_first_few(changed, 'part')}")
    if baseline.battery.model not in (None, battery.model):
        parts.append(f"asks {battery.model or 'the default model'} instead of {baseline.battery.model}")
    said = f"Against the version before ({baseline.name}), it {', and '.join(parts) or 'changes nothing'}."
    return said if baseline.figures else f"{said} That version was not measured on these answers."


def _first_few(items: Sequence[str], noun: str) -> str:
    named, others = ", ".join(items[:_MAX_NAMED]), len(items) - _MAX_NAMED
    return f"{named} and {counted(others, f'more {noun}')}" if others > 0 else named


def effect_words(effect: Effect, noun: str) -> str:
    """Say what a change does to one decision."""
    before, after = effect.before, effect.after
    parts = [f"the outcome changes for {counted(effect.changed, noun)}"]
    parts.append(f"automated: {before.automated:,} → {after.automated:,}")
    if before.scored or after.scored:
        parts.append(f"wrong: {out_of(before.wrong, before.scored)} → {out_of(after.wrong, after.scored)}")
    return f"“{effect.decision}”: {'; '.join(parts)}."


def mistakes_by_decision(experiment: Experiment) -> str:
    """Say which of several decisions make mistakes, the one with the most first."""
    figures = sorted(experiment.figures.items(), key=lambda item: -item[1].wrong)
    erring = [f"“{name}” {each.wrong:,} of {each.scored:,}" for name, each in figures if each.wrong]
    if erring:
        return f"Wrong among those checked, in {len(erring)} of the {len(figures)} decisions: {', '.join(erring)}."
    checked = any(each.scored for _, each in figures)
    return f"None of the {len(figures)} decisions {'made a known mistake' if checked else 'could be checked'}."


def figure_rows(figures: Sequence[Figures | None]) -> list[tuple[str, ...]]:
    """Lay one decision's counts side by side, as the rows of a table."""
    names = dict.fromkeys(name for each in figures if each for name in each.outcomes)
    return [
        ("Automated", *(out_of(f.automated, f.size) if f else "–" for f in figures)),
        ("Wrong, of those checked", *(out_of(f.wrong, f.scored) if f else "–" for f in figures)),
        *((name, *(f"{f.outcomes.get(name, 0):,}" if f else "–" for f in figures)) for name in names),
    ]


class Contents(NamedTuple):
    included: list[str]
    left_out: list[str]


def contents(experiment: Experiment) -> Contents:
    """List what a file of this experiment holds, and what it leaves out."""
    noun, left_out = experiment.level.noun, []
    included = [
        "The questions, their options, the rules and the values that they name",
        f"Answers and labels of {counted(experiment.size, noun)}, as numbers",
    ]
    for key, words in DETAIL_PARTS.items():
        part, number = words.capitalize(), experiment.count_details(key)
        if number == experiment.size:
            included.append(f"{part} of every {noun}")
        elif number:
            included.append(f"{part} of {number:,} of the {noun}s")
        else:
            left_out.append(f"{part} of the {noun}s")
    batteries = [each.battery for each in (experiment, experiment.baseline) if each]
    if any(map(has_example_text, batteries)):
        included.append(f"The wording's examples, which quote {noun}s")
    elif any(map(has_stand_ins, batteries)):
        left_out.append(f"The wording's examples, which quote {noun}s")
    if comparisons_of_fields(experiment.battery) or experiment.fields:
        included.append(f"Whether each {noun} meets each condition on a field")
    included += [f"For {name}, which of {len(s) + 1} bands each {noun} is in" for name, s in experiment.stops.items()]
    if experiment.note:
        included.append("The note")
    if experiment.baseline:
        included.append("The questions and rules of the version before")
    if experiment.replies:
        included.append("Reviewers' names, verdicts and remarks")
    if experiment.sealed:
        left_out.append(f"Labels of {counted(experiment.sealed, noun)}, held back for a later test")
    if experiment.shortened:
        left_out.append("Digits after the second of probabilities that no rule reads")
    return Contents(included, [*left_out, "Keys, servers' addresses and error messages"])


def _how_answered(source: answers.Source) -> str:
    if source.backend == LIVE and source.endpoint:
        return "asked of another server"
    return _BACKENDS.get(source.backend, source.backend)
