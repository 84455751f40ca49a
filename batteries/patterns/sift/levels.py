"""A study of the whole battery as up to three ordinary ones: of its records, their items, and their picks."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from batteries.analysis.study import Study
from batteries.answers import Numbers, Run, RunBuilder, Source
from batteries.arrays import Rows
from batteries.battery import Battery, Origin
from batteries.edits import set_thresholds
from batteries.errors import BadInput
from batteries.labels import Binding, Bindings, Labels, match_labels
from batteries.patterns.sift.answered import Answered, Shortlist
from batteries.patterns.sift.plan import ITEM, ITEMS, NONE, PICK, PICKS, RECORDS, SIFT, Plan
from batteries.policy import Answer, Compare, Named, Policy, ThresholdRef, find, rewrite
from batteries.provenance import design
from batteries.questions import Choice, Noul, Option
from batteries.records import Record, Records
from batteries.subjects import Subject, subject_name, subjects
from batteries.values import Value, as_text, fingerprint, to_json


def level_batteries(plan: Plan) -> dict[str, Battery]:
    return {level: _battery(plan, level) for level in (RECORDS, ITEMS, PICKS) if plan.questions(level)}


def battery_like(plan: Plan, level: str, like: Battery) -> Battery:
    """A level's battery, for lists as long as those that `like` was made for."""
    battery, pick = _battery(plan, level), like.by_id.get(PICK)
    return (
        _by_position(plan, battery, len(pick.options) - 1) if level == PICKS and isinstance(pick, Choice) else battery
    )


def _battery(plan: Plan, level: str) -> Battery:
    if not plan.questions(level):
        raise BadInput(f"{plan.battery.name} has no level “{level}”.")
    whole, decisions = plan.battery, plan.behind(plan.decisions(level))
    asked = plan.read_by(decisions) | {question.id for question in plan.questions(level)}
    read = {threshold.name for threshold in find(ThresholdRef, decisions)}
    # A certificate for the picks must lapse with anything that changes a shortlist.
    sifting = [q.fingerprint for q in whole.questions], whole.rules_fingerprint, plan.sift_thresholds
    spec = plan.spec.replace(level=level, rests_on=fingerprint(sifting) if level == PICKS else None)
    return whole.replace(
        questions=[question for question in whole.questions if question.id in asked],
        policy=Policy(thresholds=tuple(t for t in whole.policy.thresholds if t.name in read), decisions=decisions),
        pattern=Origin(kind="sift", spec=spec.model_dump(mode="json")),
    )


def answered(battery: Battery, run: Run) -> Answered:
    """Read once for all the levels, and for every setting of the thresholds."""
    return _answered(set_thresholds(battery, battery.policy.references).model_dump_json(), run)


@lru_cache(maxsize=1)
def _answered(battery: str, run: Run) -> Answered:
    return Answered(Plan(Battery.model_validate_json(battery)), run)


def _lower_subjects(plan: Plan, *levels: str) -> list[Subject]:
    return [subject for level in levels for subject in (*plan.questions(level), *plan.decisions(level))]


def record_labels(battery: Battery, records: Records, known: Bindings | None) -> Labels:
    """Labels that name items are not a record's own. The levels read them."""
    # Unchecked, so that the pages on which a broken rule is mended still open.
    lower = {subject.id for subject in _lower_subjects(Plan(battery, checked=False), ITEMS, PICKS)}
    labels = match_labels(battery, records, known)
    codes = {**labels.codes, **dict.fromkeys(lower, np.full(len(records), -1, np.int16))}
    return Labels(codes, labels.bindings, tuple(each for each in labels.unmatched if each.subject.id not in lower))


def project(study: Study, level: str) -> Study:
    """It has the labels of sealed records too, whether or not `study` shows them."""
    plan, read = Plan(study.battery), answered(study.battery, study.run)
    battery = _battery(plan, level)
    if level == PICKS:
        return _picks(study, plan, read, battery)
    if level == RECORDS:
        children = Records.of(read.child(row, {}, {}) for row in range(len(study)))
        run = replace(study.run, records=replace(children, expect=study.run.records.expect), columns=study.columns)
        unmatched = study.labels.unmatched
        codes = {subject.id: study.labels.codes[subject.id] for subject in subjects(battery)}
        return Study(battery, _run(study, battery, run), Labels(codes, study.labels.bindings, unmatched))
    columns = _columns(study, _lower_subjects(plan, ITEMS))
    expect = [
        to_json(labels)
        for record, items in zip(read.records, read.lists, strict=True)
        for labels in _item_labels(plan, columns, record.expect, items or [])
    ]
    run = _run(study, battery, replace(read.items, records=replace(read.items.records, expect=expect)), read.parents)
    return Study(battery, run, _labels(study, battery, run.records, columns, read.parents))


def _columns(study: Study, own: list[Subject]) -> list[tuple[Subject, str]]:
    bound = study.labels.bindings
    return [(s, bound[s.id].column if s.id in bound else subject_name(s)) for s in own]


def _run(whole: Study, battery: Battery, run: Run, parents: Rows | None = None) -> Run:
    """Labels that were seen under the whole battery's design were seen under this level's."""
    stamp, ours = (f'"seen":"{design(each)}"' for each in (whole.battery, battery))
    restamped = {text: text.replace(stamp, ours) for text in set(run.records.provenance)}
    records = replace(run.records, provenance=[restamped[text] for text in run.records.provenance])
    columns = {question.id: run.columns[question.id] for question in battery.questions}
    rows = np.arange(len(run)) if parents is None else parents
    return replace(run, battery=battery, records=records, columns=columns, stages={}, whole=(whole.run, rows))


def _labels(
    whole: Study, battery: Battery, records: Records, columns: list[tuple[Subject, str]], parents: Rows
) -> Labels:
    known = {subject.id: Binding(column=column) for subject, column in columns}
    own = match_labels(battery, records, known)
    codes = {s: found if s in known else whole.labels.codes[s][parents] for s, found in own.codes.items()}
    return Labels(codes, {**whole.labels.bindings, **own.bindings}, own.unmatched)


def _item_labels(
    plan: Plan, columns: list[tuple[Subject, str]], expect: Mapping[str, Any], items: list[Any]
) -> list[dict[str, Any]]:
    """A record lists the items of which a Noul holds, or gives a label for each of some items."""
    names = [plan.name(item, position) for position, item in enumerate(items)]
    labels: list[dict[str, Any]] = [{} for _ in items]
    for subject, column in columns:
        typed = expect.get(column)
        if isinstance(typed, list) and isinstance(subject, Noul):
            listed = set(map(as_text, typed))
            # One misspelt name would make a fitting item count as unfit, so such a list means nothing.
            strangers = sorted(listed.difference(names))
            typed = {name: f"no item {strangers[0]}" if strangers else name in listed for name in names}
        for name, own in zip(names, labels, strict=True):
            label = typed.get(name) if isinstance(typed, dict) else None if typed is None else f"not a list: {typed}"
            if label is not None:
                own[column] = label
    return labels


def _place(position: int) -> str:
    return f"{ITEM} {position + 1}"


def _by_position(plan: Plan, battery: Battery, size: int) -> Battery:
    """The pick gets an option for each place in the list, so that a wrong item is a wrong answer like any other."""
    pick, places = plan.choice(PICK), [_place(position) for position in range(size)]
    options = [*(Option(name=place) for place in places), pick.option(NONE).replace(name=NONE)]

    def widened(node: Value) -> Value:
        match node:
            case Compare(left=Answer(question=question), right=Named(ids=ids)) if question == PICK and ITEM in ids:
                return node.replace(op="in", right=Named(ids=(*places, *(each for each in ids if each != ITEM))))
        return node

    questions = [pick.replace(options=options) if q.id == PICK else q for q in battery.questions]
    return battery.replace(questions=questions, policy=rewrite(battery.policy, widened))


def _spread(numbers: Numbers, shortlist: tuple[int, ...], size: int) -> Numbers:
    """An answer over a shortlist, as one over the whole list and none."""
    places, probabilities = (*shortlist, size), [0.0] * (size + 1)
    for place, probability in zip(places, numbers[2:], strict=False):
        probabilities[place] = probability
    return places[int(numbers[0])], numbers[1], *probabilities


def _picks(study: Study, plan: Plan, read: Answered, battery: Battery) -> Study:
    size, shortlists = max([1, *map(len, read.described)]), read.shortlists(plan)
    battery = _by_position(plan, battery, size)
    builder = RunBuilder(battery)
    for row, shortlist in enumerate(shortlists):
        source, error = study.run.source(row), study.run.errors.get(row)
        if shortlist:
            found = read.pick(row, shortlist)
            answers = {q: _spread(numbers, shortlist, size) for q, numbers in found.answers.items()}
            builder.add(row, found.source or Source(""), answers, [PICK] * found.stale, found.error)
        else:  # nothing to pick from is none, with no request and no doubt
            certain = shortlist is not None and error is None
            builder.add(row, source or _UNASKED, {PICK: _spread((0, 1, 1), (), size)} if certain else {}, (), error)
    run = builder.build(study.run.records)
    # Sift's answers stand behind every pick, so their source counts too.
    sources = dict.fromkeys([*run.sources, *(read.items.sources if SIFT in plan.levels else ())])
    run = replace(run, columns={**study.columns, PICK: run.columns[PICK]})
    run = _without_unasked(replace(run, sources=tuple(sources)))

    columns = _columns(study, _lower_subjects(plan, PICKS))
    expect = [to_json(_pick_labels(plan, read, row, columns)) for row in range(len(study))]

    def holding(chosen: list[int]) -> Run:
        records = Records.of(_with_item(read, row, shortlists[row], position) for row, position in enumerate(chosen))
        return _run(study, battery, replace(run, records=replace(records, expect=expect)))

    given = holding(run.columns[PICK].picked.tolist())
    labels = _labels(study, battery, given.records, columns, np.arange(len(study)))
    # The right outcome is what the rules make of the right item's fields, not of the picked one's.
    truth = Study(battery, holding(labels.codes[PICK].tolist()), labels).truth
    right = {d.id: np.maximum(truth[d.id].right, -1) for d in plan.decisions(PICKS)}
    return Study(battery, given, replace(labels, codes={**labels.codes, **right}))


_UNASKED = Source("no request")


def _without_unasked(run: Run) -> Run:
    """A record that needed no request at all is no reason to say that answers came from two places."""
    if _UNASKED not in run.sources or len(run.sources) == 1:
        return run
    sources = tuple(source for source in run.sources if source != _UNASKED)
    table = [sources.index(source) if source in sources else 0 for source in run.sources]
    return replace(run, sources=sources, source_codes=np.array([*table, -1], np.int16)[run.source_codes])


def _with_item(read: Answered, row: int, shortlist: Shortlist, position: int) -> Record:
    items, described = read.lists[row] or [], read.described[row]
    listed = "; ".join(f"{_place(n)}: {described[n]}" for n in shortlist or ())
    return read.child(
        row, {"shortlist": listed}, {ITEM: items[position]} if 0 <= position < len(items) else {**read.plan.no_item}
    )


def _pick_labels(plan: Plan, read: Answered, row: int, columns: list[tuple[Subject, str]]) -> dict[str, Any]:
    expect = read.records[row].expect
    labels = {column: expect[column] for _, column in columns if expect.get(column) is not None}
    column = next(column for subject, column in columns if subject.id == PICK)
    if column in labels:
        typed, names = as_text(labels[column]), [plan.name(item, n) for n, item in enumerate(read.lists[row] or ())]
        none = NONE if typed in (NONE, "none") else f"no item {typed}"
        labels[column] = _place(names.index(typed)) if typed in names else none
    return labels
