"""Which question each label column answers, and what each typed label means."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from batteries.base.ids import fingerprint
from batteries.base.jsontext import as_text, to_json
from batteries.base.words import counted
from batteries.data import binding_edits, provenance
from batteries.data.field_values import as_number
from batteries.data.labels import Bindings, Labels, Unmatched, counting_notes
from batteries.data.records import Records
from batteries.data.spellings import Numbering
from batteries.design.battery import Battery
from batteries.design.edits import add_question, is_placeholder
from batteries.design.questions import Noul, Score
from batteries.design.subjects import Subject, member_ids, member_names, subject_name, subjects
from batteries.store.record_sets import RecordSet
from batteries.store.versions import Saved
from batteries.workflows import adding
from ui import buttons, data, fields, inputs, notices, page, pick, session
from ui.record_list import page_of
from ui.text import plain, shortened

_COLUMNS_A_PAGE = 12
_MEANINGS_A_PAGE = 6
_NUMBERINGS: Mapping[Numbering, str] = {"names": "Rung names", "from-0": "Counted from 0", "from-1": "Counted from 1"}
_WIDTHS = [3, 3, 4, 2.4]


@dataclass(frozen=True)
class _Panel:
    saved: Saved
    records: Records
    record_set: RecordSet
    labels: Labels

    @property
    def battery(self) -> Battery:
        return self.saved.battery

    def save(self, change: Callable[[Bindings], Bindings]) -> None:
        """Apply a change to the stored bindings, which another tab or an earlier input may have changed too."""
        adding.change_bindings(session.workspace(), self.saved, self.record_set.id, self.records, change)
        session.refresh()

    def key(self, *parts: object) -> str:
        return f"labels:{self.saved.id}:{self.record_set.id}:{fingerprint(parts)}"


def draw(record_set: RecordSet) -> None:
    """Draw a row for each label column, with its unmatched labels."""
    saved = session.current().saved
    records, labels = data.loader().labelled(saved, record_set)
    panel = _Panel(saved, records, record_set, labels)
    st.subheader("Label columns", anchor=False)
    notices.show("labels")
    if not records.labels:
        st.caption("These records have no labels, so answers can be charted, but not checked.")
        page.next_step("labels", "Label some")
    rows = st.container(gap="xsmall")
    for column in list(records.labels)[page_of(len(records.labels), _COLUMNS_A_PAGE, "label columns")]:
        with rows:
            _column(panel, column)
    for note in counting_notes(panel.battery, records, panel.labels.bindings):
        st.caption(plain(note))
    _meta_columns(panel)


def _column(panel: _Panel, column: str) -> None:
    coded = panel.records.labels[column]
    bound = binding_edits.labelled_by(panel.battery, panel.labels.bindings, column)
    unmatched = [label for label in panel.labels.unmatched if label.subject in bound]
    name, choice, summary, action = st.columns(_WIDTHS, vertical_alignment="center")
    name.text(shortened(column, 40))
    with choice:
        _subject_picker(panel, column, bound)
    labelled, lost = int((coded.codes >= 0).sum()), sum(len(label.rows) for label in unmatched)
    state = "not used" if not bound else f"{lost:,} unmatched" if lost else "all matched"
    summary.caption(f"{counted(labelled, 'label')}, {len(coded.values):,} distinct, {state}")
    if len(bound) == 1 and not coded.holds_lists:
        with action.popover("Meanings", key=panel.key("open", column), on_change="rerun", width="stretch") as popover:
            if popover.open:
                _meanings(panel, bound[0], coded.values)
    elif not bound and binding_edits.can_make_choice(coded):
        with action:
            buttons.button(
                "Build a Choice",
                lambda: _build(panel, column),
                key=panel.key("build", column),
                type="primary" if all(map(is_placeholder, panel.battery.questions)) else "secondary",
                help="Build a Choice from this column: a new question with an option for each label.",
                width="stretch",
            )
    if unmatched:
        with st.container(border=True):
            _unmatched(panel, unmatched)


def _picker(
    label: str, names: Mapping[str, str], value: Any, chose: Callable[[Any], None], key: str, **more: Any
) -> None:
    """Draw a select box that shows what is stored."""
    # The browser reports a choice by its text, so other texts make another widget.
    bound = inputs.bind(f"{key}:{fingerprint(dict(names))}", value, chose)
    widget: Any = st.multiselect if isinstance(value, list) else st.selectbox
    widget(plain(label), names, format_func=names.get, **bound, **more)


def _subject_picker(panel: _Panel, column: str, bound: list[Subject]) -> None:
    def chose(chosen: str | list[str]) -> None:
        ids = [each for each in (chosen if isinstance(chosen, list) else [chosen]) if each]
        panel.save(lambda known: binding_edits.set_subjects(panel.battery, panel.records, known, column, ids))

    value: str | list[str] = [subject.id for subject in bound]
    if panel.records.labels[column].holds_lists:
        names = {
            each.id: subject_name(each) for each in subjects(panel.battery) if isinstance(each, Noul) or each in bound
        }
    else:
        names = {"": "Labels nothing"} | {each.id: f"Labels {subject_name(each)}" for each in subjects(panel.battery)}
        value = value[0] if value else ""
    _picker(f"What {column} labels", names, value, chose, panel.key("subject", column), label_visibility="collapsed")


def _meaning_picker(panel: _Panel, subject: Subject, typed: Any, place: str, **more: Any) -> None:
    names = {"": "(nothing)"} | dict(zip(member_ids(subject), member_names(subject), strict=True))
    meant = panel.labels.bindings[subject.id].meanings.get(to_json(typed), "")
    _picker(
        f"“{shortened(as_text(typed), 60)}” means",
        names,
        meant if meant in names else "",
        lambda member: panel.save(lambda known: binding_edits.set_meaning(known, subject, typed, member)),
        panel.key(place, subject.id, typed),
        **more,
    )


def _meanings(panel: _Panel, subject: Subject, values: list[Any]) -> None:
    # Sorted, since the order in which they first occur would give sealed labels away.
    ordered = sorted(values, key=as_text)
    _numbering_buttons(panel, subject, ordered, "meanings")
    boxes = st.container(gap="xsmall")
    for typed in ordered[page_of(len(ordered), _MEANINGS_A_PAGE, panel.key("meanings", subject.id))]:
        with boxes:
            _meaning_picker(panel, subject, typed, "meaning", width=360)


def _numbering_buttons(panel: _Panel, subject: Subject, values: list[Any], place: str) -> None:
    def chose(numbering: Numbering) -> None:
        panel.save(lambda known: binding_edits.set_numbering(panel.battery, panel.records, known, subject, numbering))

    if isinstance(subject, Score) and any(as_number(value) is not None for value in values):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("The numbers are", width="content")
            for numbering, words in _NUMBERINGS.items():
                if numbering != "names" or any(map(str.isdigit, "".join(subject.names))):
                    buttons.button(words, partial(chose, numbering), key=panel.key(place, subject.id, numbering))


def _unmatched(panel: _Panel, unmatched: list[Unmatched]) -> None:
    subject = unmatched[0].subject
    if any(label.ambiguous for label in unmatched):
        st.warning(
            plain(f"These numbers can be read in more than one way for the rungs {', '.join(member_names(subject))}.")
        )
    else:
        st.warning("These labels match nothing. Their records count as unlabelled, never as the model's mistakes.")
    _numbering_buttons(panel, subject, [label.typed for label in unmatched], "unmatched")
    sealed = provenance.sealed(panel.records)
    rows = st.container(gap="xsmall")
    for label in unmatched[page_of(len(unmatched), _MEANINGS_A_PAGE, panel.key("unmatched", subject.id))]:
        typed, choice, where = rows.columns([3, 3, 6.4], vertical_alignment="center")
        typed.text(f"“{shortened(as_text(label.typed), 60)}”")
        with choice:
            if label.fault:  # no meaning can mend it
                st.caption(plain(label.fault))
            else:
                _meaning_picker(panel, label.subject, label.typed, label.subject.id, label_visibility="collapsed")
        visible = label.rows[~sealed[label.rows]]
        ids = [panel.records.ids[row] for row in visible[:6]]
        if len(visible) > 6:
            ids.append("…")
        if hidden := int(np.count_nonzero(sealed[label.rows])):
            ids.append(f"{hidden:,} sealed")
        where.caption(plain(f"{counted(len(label.rows), 'record')}: {', '.join(ids)}"))


def _build(panel: _Panel, column: str) -> None:
    choice, binding = binding_edits.choice_from(panel.battery, column, panel.records.labels[column])
    if fields.edit(f"Built {choice.key} from labels", lambda b: add_question(b, choice), "labels"):
        panel.save(lambda known: {**known, choice.id: binding})
        pick.show("question", choice.id)
        st.session_state["_built"] = choice


def _meta_columns(panel: _Panel) -> None:
    """Offer to take a column of meta as labels. That saves a copy, since a saved set's meta never changes."""

    def take(column: str) -> None:
        copy = adding.copy_with_labels(session.workspace(), panel.saved, panel.record_set, panel.records, column)
        session.choose_records(copy.id)

    sample = panel.records.take(range(0, len(panel.records), len(panel.records) // 200 + 1))
    names = [name for name in sample.meta_columns if name not in panel.records.labels]
    if names:
        with st.popover("Use a meta column as labels", type="tertiary"):
            column = st.selectbox("Meta column", names, key=panel.key("meta"))
            st.caption("This saves a copy of the records. Runs stay with the original.")
            buttons.submit("Save the copy", lambda: take(column), key="records-copy")
