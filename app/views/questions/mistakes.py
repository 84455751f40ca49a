"""Beside the editor: the open labelled records that a wording gets wrong or is unsure of, and what a draft changed."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import streamlit as st

from batteries.analysis.weak_spots import DOUBTFUL_BELOW, WeakSpots
from batteries.base.arrays import Rows
from batteries.base.ids import fingerprint
from batteries.data.answers import Column, Run, Source
from batteries.design.drafts import changed_parts, with_parts
from batteries.design.edits import with_question
from batteries.design.questions import Noul, answer_names
from batteries.design.subjects import member_ids
from batteries.engine.study import Study
from batteries.workflows.trying import weak_spots_of
from ui import buttons, data, examples, focus, inputs, record_view, session
from ui.drafts import Target
from ui.labeller import opened
from ui.record_list import gist, page_of
from ui.text import plain
from views.questions import options
from views.questions.asking import Labelled

_PAGE = 5
_EARLIER = "An earlier wording"
_NARROWED = ("Wrong", "Doubtful")
_EMPTY = {
    "Wrong": "No label disagrees with these answers. Sealed labels are left out.",
    "Doubtful": f"Every right answer has a probability of at least {DOUBTFUL_BELOW}.",
    "Fixed": "The draft fixed none.",
    "Broken": "The draft broke none.",
}


@dataclass(frozen=True, eq=False)
class Answers:
    """The answers whose mistakes are listed."""

    spots: WeakSpots
    sources: tuple[Source, ...]
    #: Which wording they are for, in words.
    wording: str
    #: The battery's answers to the same records, if these are a draft's.
    before: WeakSpots | None = None

    @property
    def is_current(self) -> bool:
        """Whether they are a draft's, or for the wording that the battery has."""
        return self.wording != _EARLIER


def answers_for(target: Target, labelled: Labelled) -> Answers | None:
    """Find the answers that say most about a wording: a draft's last try, or else the newest to the battery's."""
    now, result = session.current(), labelled.result(target.id)
    if target.drafting and result:
        after, before = map(result.weak_spots, (result.tried.after, result.tried.before))
        return Answers(after, (result.tried.source,), f"{target.drafting.draft.name}, as last tried", before)
    scored = now.battery, labelled.records, labelled.labels
    run = data.run(now.run_info, labelled.record_set) if now.run_info else None
    spots = weak_spots_of(run, *scored, target.question_id) if run else None
    if run and spots and spots.column.question.fingerprint == labelled.question.fingerprint:
        return Answers(spots, run.sources, "The battery")
    if found := labelled.trials.answers_to_battery(*scored):
        return Answers(found[0].weak_spots(found[1]), (found[0].tried.source,), "The battery")
    if result:
        return Answers(result.weak_spots(result.tried.after), (result.tried.source,), _EARLIER)
    return Answers(spots, run.sources, _EARLIER) if run and spots else None


def draw(target: Target, labelled: Labelled, answers: Answers | None) -> None:
    """Draw one of the lists, or the record that was opened from it."""
    if answers is None:
        st.caption("Nothing has been asked about these records yet. Once it has, the mistakes are listed here.")
        return
    spots, choice = answers.spots, f"opened:{target.question_id}:{labelled.record_set.id}"
    if row := session.chosen(choice):
        buttons.button(
            "Back to the list", partial(session.choose, choice, ""), key="close-record", icon=":material/arrow_back:"
        )
        _opened(labelled, answers, int(row))
        return
    lists, found = _lists(answers), options.found(target.question)
    if found is not None:
        # What a draft fixed and broke is never narrowed: it may break records of any option.
        lists |= {name: spots.involving(lists[name], found) for name in _NARROWED}
    shown = _choose_list(lists)
    backends, sources = dict.fromkeys(each.backend for each in answers.sources), ", ".join(map(str, answers.sources))
    only = " Only the options that Find shows." if found is not None and shown in _NARROWED else ""
    st.caption(plain(f"{answers.wording}: {' and '.join(backends)} answers.{only}"), help=plain(sources))
    if not len(lists[shown]):
        st.caption(_EMPTY[shown])
    cards = st.container(gap="xsmall", key="mistakes")
    key = f"mistakes:{fingerprint([target.question_id, shown, spots.rows[lists[shown][:_PAGE]].tolist()])}"
    for position in lists[shown][page_of(len(lists[shown]), _PAGE, key, 5)].tolist():
        row_number = int(spots.rows[position])
        with cards.container(border=True, gap="xxsmall", key=f"mistake-{row_number}"):
            st.text(gist(labelled.records, row_number, 240))
            st.markdown(f":small[{_verdict(answers, position)}]")
            with st.container(horizontal=True, vertical_alignment="center", gap="small"):
                _actions(target, spots, position)
                opener = partial(session.choose, choice, str(row_number))
                buttons.button("Open", opener, key=f"open-record:{row_number}", type="tertiary")


def _lists(answers: Answers) -> dict[str, Rows]:
    spots = answers.spots
    lists = {"Wrong": spots.mistakes(), "Doubtful": spots.doubtful()}
    if answers.before:
        was_wrong = answers.before.mistakes()
        lists["Fixed"] = was_wrong[~np.isin(was_wrong, lists["Wrong"])]
        lists["Broken"] = lists["Wrong"][~np.isin(lists["Wrong"], was_wrong)]
    return lists


def _choose_list(lists: dict[str, Rows]) -> str:
    chosen = session.chosen("list") or ""
    chosen = chosen if chosen in lists else next(iter(lists))
    names = {name: f"{name} {len(positions):,}" for name, positions in lists.items()}
    bound = inputs.bind(f"list:{fingerprint(names)}", chosen, partial(session.choose, "list"))
    st.pills(
        "Records", names, format_func=names.__getitem__, required=True, wrap=True, label_visibility="collapsed", **bound
    )
    return chosen


def _answer(column: Column, position: int, label: int) -> str:
    picked = int(column.picked[position])
    probability = column.take(np.array([position])).probabilities[0, picked]
    said = f"{plain(answer_names(column.question)[picked])} {probability:.2f}"
    return f":green[✓ {said}]" if picked == label else f":red[✗ {said}]"


def _verdict(answers: Answers, position: int) -> str:
    """Write a record's label and its answers in Markdown."""
    spots, label = answers.spots, int(answers.spots.labels[position])
    answer = _answer(spots.column, position, label)
    if answers.before and answers.before.column.picked[position] != spots.column.picked[position]:
        answer = f"{_answer(answers.before.column, position, int(answers.before.labels[position]))} → {answer}"
    return f"Label **{plain(answer_names(spots.column.question)[label])}** · {answer}"


def _actions(target: Target, spots: WeakSpots, position: int) -> None:
    question, row, members = target.question, int(spots.rows[position]), member_ids(spots.column.question)
    label = members[spots.labels[position]]
    if examples.is_example(question, label, row):
        st.markdown(":small[:material/check: An example]", width="content")
    else:
        examples.button("Add as example", question, label, row, key=f"listed:{row}")
    if not isinstance(question, Noul) and options.is_long(question):
        ranked = np.argsort(-spots.column.take(np.array([position])).probabilities[0], kind="stable")[:2].tolist()
        pair = [label, next(members[code] for code in ranked if members[code] != label)]
        buttons.button(
            "Edit both",
            partial(options.narrow_to, question, pair),
            key=focus.typing_follows(f"narrow:{row}"),
            about=(question.id, pair),
            type="tertiary",
            help="Show just the label and its likeliest rival in the editor.",
        )


def _opened(labelled: Labelled, answers: Answers, row: int) -> None:
    """Draw a record in full. It stays open when a new label takes it off the list."""
    spots = answers.spots
    with st.container(border=True):
        st.caption(plain(labelled.records.ids[row]))
        record_view.state(labelled.records[row])
        found = np.flatnonzero((spots.rows == row) & spots.column.answered)
        if len(found) and spots.scored[found[0]]:
            st.markdown(f":small[{_verdict(answers, int(found[0]))}]")
        if len(found) and member_ids(spots.column.question) == member_ids(labelled.question):
            opened.for_row(_study_of_one(labelled, answers, found), 0, key="questions", first=labelled.question.id)
        else:
            opened.for_record(row, key="questions")


def _study_of_one(labelled: Labelled, answers: Answers, position: Rows) -> Study:
    """Make a study of one listed answer, so that labelling can offer it."""
    column, records = answers.spots.column.take(position), labelled.records.take(answers.spots.rows[position])
    asked = with_parts(labelled.question, changed_parts(labelled.question, column.question))
    battery = with_question(labelled.saved.battery, asked)
    columns = {question.id: Column.empty(question, 1) for question in battery.questions} | {asked.id: column}
    return Study.of(battery, Run(battery, records, columns, answers.sources, np.zeros(1, np.int16), {}))
