"""Precision and recall for each bundle, and the advice for each request."""

import numpy as np
import streamlit as st

from batteries.base.arrays import Mask, Rows
from batteries.base.jsontext import pretty_json
from batteries.engine.evaluate import outcome_names
from batteries.engine.study import Study
from batteries.patterns.context.advice import Matching, advice, unknown_name_notes
from batteries.patterns.context.catalogue import STATUS
from batteries.patterns.context.overview import Overview
from ui import page, pick, record_list, record_view, table
from ui.text import plain
from views.pattern import controls


def draw(study: Study) -> None:
    overview = controls.remembered(Overview.of, study)
    controls.point_out_unasked(study, study.battery.questions)
    for note in study.remember(unknown_name_notes, lambda: unknown_name_notes(study)):
        st.warning(plain(note))
    left, right = st.columns([3, 2], gap="large")
    with left:
        chosen = _choose(overview)
    with right:
        if chosen:
            missed, needless = np.count_nonzero(chosen.missed), np.count_nonzero(chosen.needless)
            st.markdown(f"**{plain(f'{chosen.need.name}: {missed:,} missed, {needless:,} matched needlessly.')}**")
        else:
            st.markdown(f"**{plain(overview.headline)}** {plain(overview.mistakes)}")
        decision = chosen.need.decision if chosen else STATUS
        controls.sliders(study.battery, study.battery.policy.decision(decision))
        pick.show("decision", decision)  # the Tune page opens on it
        with st.container(horizontal=True):
            page.next_step("tune", "Tune")
            page.next_step("export", "Export the script")
    _requests(study, overview, controls.filtered(_mistakes(chosen) if chosen else overview.groups, "context"))


def _choose(overview: Overview) -> Matching | None:
    """Draw the table of bundles and flags, and give the one that is selected."""
    # The first row is the way back from a bundle.
    rows = [("All requests", "", "", ""), *((m.need.name, m.need.noun, *m.words) for m in overview.matchings)]
    headings = ("Name", "Kind", "Precision", "Recall")
    among = ["context", [row[0] for row in rows]]
    alt = "Precision and recall of each bundle"
    cell = table.choose(headings, rows, key=among, alt=alt, max_rows=9, whole_rows=True)
    if any(matching.figures["labelled"] for matching in overview.matchings):
        st.caption(
            "Precision counts the matches that were needed, and recall the needs that were matched. "
            "Click a row to see its mistakes and move its threshold."
        )
    else:
        st.caption("Give a record the list of its bundles like this, or label each on the Labels page.")
        st.code('"expect": {"bundles": ["NAME", "NAME"]}', "json")
    return overview.matchings[cell[0] - 1] if cell and cell[0] else None


def _mistakes(matching: Matching) -> dict[str, Mask]:
    wrong = matching.missed | matching.needless
    return {"Mistakes": wrong, "Missed": matching.missed, "Needless": matching.needless, "Needed": matching.needed}


def _requests(study: Study, overview: Overview, rows: Rows) -> None:
    widths = {"Request": 380, "Status": 84, "Intent": 90, "Bundles": 160, "Mistakes": 190}
    cells = record_list.by_line(widths, lambda row: _line(study, overview, row))
    if (row := record_list.table(rows, cells, widths, noun="request", key="context")) is not None:
        with st.container(border=True):
            if given := advice(study, overview.catalogue, row):
                st.caption("What the script prints")
                st.code(pretty_json(given), "json", height=260)
            record_view.draw(study, row)


def _line(study: Study, overview: Overview, row: int) -> tuple[str, ...]:
    request, given = record_list.gist(study.run.records, row).removesuffix(" ·"), advice(study, overview.catalogue, row)
    if given is None:
        return request, outcome_names(study.routed[STATUS].decision)[-1], "", "", ""
    wrong = [m for m in overview.matchings if m.needed[row] != m.matched[row]]
    mistakes = ", ".join(f"{'missed' if m.needed[row] else 'needless'} {m.need.name}" for m in wrong)
    return request, given["status"], given["intent"], ", ".join(given["matched_bundles"]), mistakes
