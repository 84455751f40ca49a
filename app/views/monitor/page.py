"""Monitor: add production logs to a shipped experiment, and see whether it still holds."""

from collections.abc import Mapping

import streamlit as st

from batteries.base.names import distinct_names
from batteries.review.verdict import Verdict
from batteries.store import monitors
from batteries.store.experiments import ExperimentInfo
from batteries.workflows import experiments, monitor
from ui import address, notices, page, session
from ui.labeller import outbox
from ui.text import plain
from views.monitor import adding, alarms, auditing, periods

_BANNERS = {
    "holding": (st.success, "check_circle"),
    "drifted": (st.warning, "warning"),
    "limit broken": (st.error, "error"),
    "too little to say": (st.info, "hourglass_empty"),
}
FINDINGS, PERIODS, AUDIT = "Findings", "By period", "Audit"


def choose_experiment(own: Mapping[str, ExperimentInfo]) -> str:
    """Ask which experiment is in production. By default it is the one that last had a log added, or the newest."""
    monitored = [each.experiment for each in monitors.summaries(session.workspace(), session.current().saved.id)]
    names = distinct_names({key: info.name for key, info in own.items()})
    chosen, widget = address.choice("monitored", names, [*monitored, *own][0])
    st.selectbox("Experiment", names, format_func=lambda key: names[key], width=420, **widget)
    return chosen


def banner(verdict: Verdict) -> None:
    """Lead with the verdict and its reason, and say what is known of the error, which the answers cannot show."""
    state = verdict.state
    draw, icon = _BANNERS[state]
    lines = [f"**{state.capitalize()}.** {plain(verdict.reason)}"]
    lines += [plain(result) for result in verdict.audit if str(result) != verdict.reason]
    if verdict.audit and len(lines) == 1:  # a banner that shrank would move the labeller from under the cursor
        lines.append(plain(verdict.alarms[0]) if verdict.alarms else "The answers alone show no shift.")
    elif verdict.periods and not verdict.audit:
        lines.append("Answers alone cannot show whether more of them are wrong. The audit can.")
    draw("\n\n".join(lines), icon=f":material/{icon}:")


def main() -> None:
    page.start("Monitor", "Does it still hold in production?")
    outbox.save_waiting()
    connection, workspace = outbox.connection(), session.workspace()
    if not (own := experiments.of_battery(workspace, session.current().saved.id)):
        st.info("Production is compared with an experiment: a frozen copy of what you measured. There is none yet.")
        page.next_step("share", "Freeze an experiment")
        adding.offer_sample(None)
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        fingerprint = choose_experiment(own)
        with st.spinner("Reading the experiment…"):
            verdict = monitor.judge(workspace, fingerprint)
        if verdict.logged:
            adding.menu(verdict.reference)
    with st.container():
        notices.show(adding.PLACE)
    if not verdict.logged:
        adding.first(verdict.reference)
        return
    banner(verdict)
    st.caption(plain(" ".join(verdict.notes)))
    view, widget = address.choice("view", (FINDINGS, PERIODS, AUDIT), FINDINGS if verdict.findings else PERIODS)
    st.segmented_control("View", (FINDINGS, PERIODS, AUDIT), required=True, label_visibility="collapsed", **widget)
    if view == AUDIT:
        auditing.draw(verdict.reference, connection)
    elif view == FINDINGS:
        alarms.draw(verdict)
    else:
        periods.draw(verdict)


main()
