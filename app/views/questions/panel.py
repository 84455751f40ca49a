"""Beside the editor: Try, Keep and Discard, and what the last try found."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from batteries.base.words import dollars
from batteries.data.answers import caveats
from batteries.design.drafts import part_words, parts_of
from batteries.design.examples import EXAMPLES_NOTICE
from batteries.design.questions import Question
from batteries.store import versions
from batteries.workflows import drafting
from batteries.workflows.drafting import DraftEditor
from batteries.workflows.rewording import obstacle
from batteries.workflows.trying import BATTERY, Result
from ui import buttons, drafts, notices, page, session
from ui.drafts import Target
from ui.text import plain
from views.questions import asking, improving, running, watching
from views.questions.asking import Answerer, Labelled

_MAX_NAMED = 5


def draw(target: Target, labelled: Labelled | None, *, has_answers: bool) -> None:
    """Draw the panel. `has_answers` says whether the mistakes of the battery's wording are known."""
    now = session.current()
    if now.record_set is None and not target.drafting:
        return
    with st.container(border=True, gap="small", key="trying"):
        # The buttons keep their places whatever comes and goes below them.
        row = st.container(horizontal=True, vertical_alignment="center", gap="small")
        if labelled is None or not labelled.size:
            _without_labels(target)
        elif watching.is_busy(labelled.trials):
            row.button("Try" if target.drafting else "Improve", disabled=True, icon=":material/hourglass:")
            watching.draw(labelled.trials)
        else:
            _with_labels(row, target, labelled, has_answers=has_answers)
        if target.drafting:
            with row:
                _keep_or_discard(target, target.drafting)
                if labelled:
                    labelled.choose_sample()
            _warn_of_keeping(target.drafting)
        else:
            running.draw()
        notices.show(watching.PLACE)


def _without_labels(target: Target) -> None:
    now = session.current()
    if reason := obstacle(now.battery, target.question_id):
        st.caption(plain(reason))
    elif now.record_set is None:
        st.caption("A draft is tried on labelled records, and this battery has none.")
    else:
        st.caption(
            "With some labels that are not sealed, you can see this question's mistakes here and try rewordings."
        )
        page.next_step("labels", "Label some records")


def _with_labels(row: DeltaGenerator, target: Target, labelled: Labelled, *, has_answers: bool) -> None:
    who = asking.answerer()
    if who and target.drafting:
        _try(row, "Try", target, labelled, who)
    elif who:
        with row:
            improving.button(labelled, who)
        if not has_answers:
            _try(row, "Find its mistakes", target, labelled, who)
            with row:
                labelled.choose_sample()
        if earlier := _wording_of_run(target):
            with row:
                buttons.button(
                    "Make my edits a draft",
                    partial(_set_aside, earlier),
                    key="set-aside",
                    about=earlier.fingerprint,
                    place=watching.PLACE,
                    help="Give the battery back the wording that was run, so that the two can be compared.",
                )
        improving.describe(labelled, who)
    watching.say_why_stopped(labelled.trials)
    if target.drafting and (result := labelled.result(target.id)):
        _result(result, labelled, target.drafting)
    elif target.drafting and target.drafting.draft.note:
        st.caption(plain(f"When it was made: {target.drafting.draft.note} {EXAMPLES_NOTICE}"))
    if who:
        improving.outcome(labelled, who)


def _wording_of_run(target: Target) -> Question | None:
    """Give the wording that the tab's run asked, if the question has only been reworded since."""
    now = session.current()
    if now.run_info is None or running.follows_keep():
        return None
    then = versions.load(session.workspace(), now.saved.id, now.run_info.version).battery.by_id.get(target.question_id)
    return then if then and drafting.can_set_aside(target.question, then) else None


def _set_aside(earlier: Question) -> None:
    drafts.choose(earlier.id, drafting.set_aside(session.editor(), earlier).id)


def _try(row: DeltaGenerator, label: str, target: Target, labelled: Labelled, who: Answerer) -> None:
    """Say what a try would cost, and put the button that starts it in `row`."""

    def start() -> None:
        rewording = labelled.rewording(labelled.sample)
        watching.follow(labelled.trials.try_wordings(rewording, {target.id: target.question}, who.connect))

    affordable = asking.quote(who, labelled, [target.question])
    with row:
        buttons.button(
            label,
            start,
            key="try",
            about=(target.question_id, target.id, who.name),
            place=watching.PLACE,
            type="primary" if target.drafting else "secondary",
            icon=":material/play_arrow:",
            disabled=not affordable,
        )


def _result(result: Result, labelled: Labelled, editor: DraftEditor) -> None:
    tried = result.tried
    verdict, _, counts = tried.summary().partition(":")
    colour = "green" if tried.gain.is_better else "red" if tried.gain.is_worse else "gray"
    if not result.is_of(labelled.saved.battery, editor.question):
        st.markdown(":small[:orange[:material/history: The draft or the battery has changed since this try.]]")
        colour = "gray"
    st.markdown(f"**:{colour}[{verdict}:]**{plain(counts)}")
    notes = [tried.cost_words()]
    if result.cost:
        notes.append(f"Trying it cost {dollars(result.cost)}.")
    if result.held_out:
        notes.append("Each record was answered with examples that were chosen without it. Drafts has the diff.")
    elif editor.draft.note:
        notes.append("Improve chose its examples by these labels, so the gain on other records may be smaller.")
    if editor.draft.note:
        notes.append(EXAMPLES_NOTICE)
    st.caption(plain(" ".join([*notes, *caveats([tried.source])])))


def _keep_or_discard(target: Target, editor: DraftEditor) -> None:
    def keep() -> None:
        notices.offer_undo(f"Kept {editor.draft.name}", reopening(editor.keep()))
        drafts.choose(target.question_id, BATTERY)
        running.note_keep()

    def discard() -> None:
        notices.offer_undo(f"Discarded {editor.draft.name}", reopening(editor.discard()))
        drafts.choose(target.question_id, BATTERY)

    def reopening(undo: drafting.Undo) -> drafting.Undo:
        def both() -> None:
            undo()
            if session.current().saved.id == editor.battery_id:
                drafts.choose(target.question_id, target.id)

        return both

    # What is typed just before the click is kept too, so the wording itself is not what the buttons are about.
    conflicts = editor.draft.conflicts(editor.present)
    overwritten = [parts_of(editor.present)[part] for part in conflicts]
    label = "Keep anyway" if conflicts else "Keep"
    buttons.button(
        label, keep, key="keep", about=(target.id, overwritten), place=watching.PLACE, icon=":material/check:"
    )
    buttons.button("Discard", discard, key="discard", about=target.id, place=watching.PLACE, type="tertiary")


def _warn_of_keeping(editor: DraftEditor) -> None:
    if conflicts := editor.draft.conflicts(editor.present):
        named = ", ".join(part_words(editor.present, part) for part in conflicts[:_MAX_NAMED])
        more = f" and {len(conflicts) - _MAX_NAMED:,} more" if len(conflicts) > _MAX_NAMED else ""
        message = f"The battery has been reworded since this draft began. Keeping it replaces {named}{more}."
        st.warning(plain(f"{message} The Drafts tab shows both."))
