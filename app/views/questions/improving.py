"""The Improve button, the cost of testing its examples, and what it found."""

import streamlit as st

from batteries.base.words import counted, dollars
from batteries.data.answers import caveats
from batteries.design.examples import EXAMPLES_NOTICE
from batteries.workflows.improve import Proposal
from ui import buttons, drafts
from ui.text import plain
from views.questions import asking, watching
from views.questions.asking import Answerer, Labelled


def button(labelled: Labelled, who: Answerer) -> None:
    """Draw the button. A live backend is not asked until its cost has been shown."""

    def start() -> None:
        watching.follow(labelled.trials.improve(labelled.rewording(labelled.size), None if who.cache else who.connect))

    about = labelled.question.id, who.name
    buttons.button("Improve", start, key="improve", about=about, place=watching.PLACE, icon=":material/auto_fix_high:")


def describe(labelled: Labelled, who: Answerer) -> None:
    """Say what Improve would do, and what it would cost."""
    chooses = "Improve chooses examples from the open (not sealed) labels, and makes a draft if they help."
    if who.cache:
        st.caption(f"{chooses} You see the cost of testing them first.")
    else:
        st.caption(plain(f"{chooses} {asking.local_words()} tests them, free."))


def outcome(labelled: Labelled, who: Answerer) -> None:
    """Draw the examples that wait to be tested, or else what the last test found, unless that is the open draft."""
    trials = labelled.trials
    if (proposal := trials.proposed) and labelled.is_asked_as_in(proposal.rewording.battery):
        _offer_test(labelled, proposal, who)
    elif trials.improved:
        found, draft_id = trials.improved
        paid = [f"The test cost {dollars(found.cost)}."] if found.cost else []
        said = plain(" ".join([*found.sentences(), *paid, *caveats([found.tried.source] if found.tried else [])]))
        if draft_id is None:
            with st.container(gap="xsmall"):
                st.info(f"**Improve found no gain.** {said}")
                buttons.button("Close", trials.dismiss, key="close-improved", type="tertiary")
        elif (draft := drafts.listing(labelled.question.id).get(draft_id)) and draft_id != drafts.chosen(
            labelled.question.id
        ):
            st.success(said)
            buttons.button(
                plain(f"Open {draft.name}"),
                lambda: drafts.choose(labelled.question.id, draft.id),
                key="open-improved",
                about=draft.id,
                type="primary",
            )


def _offer_test(labelled: Labelled, proposal: Proposal, who: Answerer) -> None:
    trials, cache, label, affordable = labelled.trials, who.cache, "Test them", True
    words = f"Improve has chosen examples. {EXAMPLES_NOTICE}"
    if cache:
        subject = labelled.record_set.id, labelled.record_set.revision, proposal.draft.fingerprint
        found = asking.remembered_estimate(subject, cache, lambda: proposal.estimate(cache))
        words += f" Testing them takes at most {counted(found.requests, 'request')}."
        label, affordable = f"Test them, for at most about {dollars(found.cost)}", who.can_afford(found)
    st.markdown(plain(words))
    with st.container(horizontal=True, vertical_alignment="center"):
        buttons.button(
            plain(label),
            lambda: watching.follow(trials.test_proposal(proposal, who.connect)),
            key="test-examples",
            about=(id(proposal), who.name),
            place=watching.PLACE,
            type="primary",
            disabled=not affordable,
        )
        buttons.button("Do not test", trials.dismiss, key="dismiss-proposal", type="tertiary")
