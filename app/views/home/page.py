"""Home: what is this, where does the work stand, and what comes next?"""

from functools import partial

import streamlit as st

from batteries.base.glossary import about_mistakes
from batteries.base.words import counted, percent
from batteries.engine.describe import wrong_words
from batteries.workflows.progress import Headline, Stage
from batteries.workflows.samples import is_sample
from ui import buttons, journey, menu, page, run_names, session
from ui.text import plain
from views.home import ways

MARKS = {
    "done": ":green[:material/check_circle:]",
    "to do": ":gray[:material/radio_button_unchecked:]",
    "attention": ":orange[:material/error:]",
}


def main() -> None:
    page.start("Battery Designer", "")
    st.markdown(
        "A **battery** is a set of questions that the model Jev answers about each record, with rules that act on the "
        "answers. Here you measure one on your own records, find how much it can safely automate, "
        "and ship it as Python.",
        width=800,
    )
    if is_sample(session.workspace(), session.current().saved.id):
        ways.draw(on_sample=True)
        battery(sample=True)
    else:
        battery(sample=False)
        st.subheader("Start another", anchor=False)
        ways.draw(on_sample=False)


def battery(*, sample: bool) -> None:
    now = session.current()
    with st.container(horizontal=True, vertical_alignment="center", gap="small", key="home-name"):
        st.subheader(plain(now.battery.name), anchor=False, width="content")
        if sample:
            st.badge("Sample", color="orange")
            st.caption("It came with made-up records and scripted answers, which say nothing about how good Jev is.")
    # Reading a large run takes seconds, in which no link would answer.
    measure = run_names.is_quick_to_score() or (
        now.run_info is not None and session.chosen("measured") == now.run_info.id
    )
    work = journey.work()
    found = work.progress(measure=measure)
    left, right = st.columns([3, 2], gap="small")
    with left, st.container(border=True, key="stages", gap=None, height="stretch"):
        for stage in found.stages:
            line(stage)
    with right:
        with st.container(border=True, key="next-step", gap="xsmall"):
            st.caption("Next step")
            go = partial(st.switch_page, menu.script(found.next.step.view))
            buttons.button(
                found.next.step.label,
                go,
                key="next",
                about=found.next.step,
                type="primary",
                icon=":material/arrow_forward:",
                icon_position="right",
            )
        with st.container(border=True, key="figures", gap="xsmall", height="stretch"):
            if found.headline:
                figures(found.headline)
            elif now.run_info and not work.lacking():
                st.caption("These records take a while to read.")
                buttons.button("Show the figures", partial(session.choose, "measured", now.run_info.id), key="measure")
            else:
                st.caption(
                    "How much is automated, and how much of that is wrong, shows here once there are rules and answers."
                )


def line(stage: Stage) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="small", wrap=False):
        st.markdown(f"{MARKS[stage.state]} :gray[{stage.state.capitalize()}]", width=100)
        st.page_link(menu.script(stage.step.view), label=f"**{stage.name}**", width=100)
        st.markdown(plain(stage.summary), width="stretch")


def figures(headline: Headline) -> None:
    tally, noun = headline.tally, headline.noun
    st.caption(plain(f"Decision “{headline.decision}”"), help=about_mistakes(noun))
    shown = (
        (tally.automated, headline.size, "automated", f"{tally.automated:,} of {counted(headline.size, noun)}"),
        (tally.wrong, tally.scored, "wrong", wrong_words(tally.wrong, tally.scored, tally.automated, noun)),
    )
    for column, (part, whole, name, words) in zip(st.columns(2), shown, strict=True):
        # Not st.metric, which makes the browser load a charting library first.
        column.markdown(f"**{plain(percent(part / whole if whole else None))}** {name}")
        column.caption(words)


main()
