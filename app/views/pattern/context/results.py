"""Precision and recall for each bundle, and the advice for each request."""

import numpy as np
import streamlit as st

from batteries.base.arrays import Mask, Rows
from batteries.base.jsontext import pretty_json
from batteries.engine.describe import wrong_words
from batteries.engine.evaluate import outcome_names
from batteries.engine.study import Study
from batteries.patterns.context.advice import Matching, advice, unknown_name_notes
from batteries.patterns.context.catalogue import STATUS, Bundle, catalogue_of
from ui import page, pick, record_list, record_view, table
from ui.text import plain
from views.pattern import controls


class _Matches:
    def __init__(self, study: Study) -> None:
        self.study, self.catalogue = study, catalogue_of(study.battery)
        self.matchings = [Matching.of(study, need) for need in self.catalogue.needs]
        self.lines = [(m.need.name, m.need.noun, *m.words) for m in self.matchings]
        self.labelled = any(m.judged.any() for m in self.matchings)
        self.groups = _overview(study, self.matchings)


def draw(study: Study) -> None:
    matches = controls.kept(_Matches, study)
    study, matchings = matches.study, matches.matchings
    for note in study.remember("context unknown", lambda: unknown_name_notes(study)):
        st.warning(plain(note))
    left, right = st.columns([3, 2], gap="large")
    with left:
        # The first row is the way back from a bundle.
        rows = [("All requests", "", "", ""), *matches.lines]
        headings = ("Name", "Kind", "Precision", "Recall")
        among = ["context", [row[0] for row in rows]]
        alt = "Precision and recall of each bundle"
        cell = table.choose(headings, rows, key=among, alt=alt, most_rows=9, whole_rows=True)
        if matches.labelled:
            st.caption(
                "Precision counts the matches that were needed, and recall the needs that were matched. "
                "Click a row to see its mistakes and move its threshold."
            )
        else:
            st.caption("Give a record the list of its bundles like this, or label each on the Labels page.")
            st.code('"expect": {"bundles": ["NAME", "NAME"]}', "json")
    chosen = matchings[cell[0] - 1] if cell and cell[0] else None
    with right:
        _headline(study, chosen)
        decision = chosen.need.decision if chosen else STATUS
        controls.sliders(study.battery, study.battery.policy.decision(decision))
        pick.show("decision", decision)  # the Tune page opens on it
        with st.container(horizontal=True):
            page.next_step("tune", "Tune")
            page.next_step("export", "Export the script")
    groups = _mistakes(chosen) if chosen else matches.groups
    _requests(matches, controls.filtered(groups, "context"))


def _headline(study: Study, chosen: Matching | None) -> None:
    if chosen:
        missed, needless = np.count_nonzero(chosen.missed), np.count_nonzero(chosen.needless)
        st.markdown(f"**{plain(f'{chosen.need.name}: {missed:,} missed, {needless:,} matched needlessly.')}**")
        return
    tally = study.tallies[STATUS]
    st.markdown(f"**{tally.automated:,} of {len(study):,} requests are classified.**")
    st.caption(plain(f"By intent and scope, {wrong_words(tally.wrong, tally.scored, tally.automated).lower()}"))


def _mistakes(matching: Matching) -> dict[str, Mask]:
    wrong = matching.missed | matching.needless
    return {"Mistakes": wrong, "Missed": matching.missed, "Needless": matching.needless, "Needed": matching.needed}


def _overview(study: Study, matchings: list[Matching]) -> dict[str, Mask]:
    routed, bundles = study.routed[STATUS], [m for m in matchings if isinstance(m.need, Bundle)]
    return {
        "All": np.ones(len(study), bool),
        **{name: routed.outcome == code for code, name in enumerate(routed.decision.names)},
        "A bundle missed": np.any([m.missed for m in bundles], axis=0),
        "A needless bundle": np.any([m.needless for m in bundles], axis=0),
    }


def _requests(matches: _Matches, rows: Rows) -> None:
    study = matches.study
    widths = {"Request": 380, "Status": 84, "Intent": 90, "Bundles": 160, "Mistakes": 190}
    cells = record_list.by_line(widths, lambda row: _line(matches, row))
    if (row := record_list.table(rows, cells, widths, noun="request", key="context")) is not None:
        with st.container(border=True):
            if given := advice(study, matches.catalogue, row):
                st.caption("What the script prints")
                st.code(pretty_json(given), "json", height=260)
            record_view.draw(study, row)


def _line(matches: _Matches, row: int) -> tuple[str, ...]:
    study = matches.study
    request, given = record_list.gist(study.run.records, row).removesuffix(" ·"), advice(study, matches.catalogue, row)
    if given is None:
        return request, outcome_names(study.routed[STATUS].decision)[-1], "", "", ""
    wrong = [m for m in matches.matchings if m.needed[row] != m.matched[row]]
    mistakes = ", ".join(f"{'missed' if m.needed[row] else 'needless'} {m.need.name}" for m in wrong)
    return request, given["status"], given["intent"], ", ".join(given["matched_bundles"]), mistakes
