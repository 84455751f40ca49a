"""The advice for a record, and how well each bundle is matched."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from batteries.base.arrays import Mask
from batteries.design.questions import answer_names
from batteries.engine.evaluate import UNDECIDED, outcome_names
from batteries.engine.pattern import PatternReport
from batteries.engine.study import Study
from batteries.patterns.common import outcomes_at
from batteries.patterns.context.catalogue import INSPECTED, INTENT, SCOPE, STATUS, Catalogue, Need, catalogue_of
from batteries.patterns.context.labelled import unknown_names

_MAX_NAMES_SHOWN = 10


def advice(study: Study, catalogue: Catalogue, row: int) -> dict[str, Any] | None:
    """Give what the exported script prints if it rejects no path, or None if the record is undecided."""
    columns, routed, own = study.columns, study.routed, set(catalogue.decisions)
    if any(routed[d].outcome[row] == UNDECIDED for d in own) or not all(c.answered[row] for c in columns.values()):
        return None

    def holds(need: Need) -> bool:
        return bool(routed[need.decision].outcome[row] == routed[need.decision].decision.positions.get(need.yes))

    bundles = [bundle for bundle in catalogue.bundles if holds(bundle)]
    others = outcomes_at((each for decision, each in routed.items() if decision not in own), row)
    return {
        "status": outcome_names(routed[STATUS].decision)[routed[STATUS].outcome[row]],
        **{q: answer_names(columns[q].question)[columns[q].picked[row]] for q in (INTENT, SCOPE)},
        "matched_bundles": [bundle.name for bundle in bundles],
        "paths": list(dict.fromkeys(path for bundle in bundles for path in bundle.paths)),
        "evidence": {flag.name: holds(flag) for flag in catalogue.evidence} | {INSPECTED: False},
        "mandatory": list(catalogue.mandatory),
        "diagnostics": [],
        "authorizes_work": False,
    } | ({"outcomes": others} if others else {})


@dataclass(frozen=True, eq=False)
class Matching:
    """One bundle or flag, over the records that have both a label and an outcome for it."""

    need: Need
    judged: Mask
    matched: Mask
    needed: Mask

    @classmethod
    def of(cls, study: Study, need: Need) -> "Matching":
        routed = study.routed[need.decision]
        yes = routed.decision.positions.get(need.yes)
        # As everywhere, a label under the decision's name goes first. The Noul's does even if the rules read more.
        stated, label = study.labels.codes[need.decision], study.labels.codes[need.question]
        needed = np.where(stated >= 0, stated == yes, label == 1)
        judged = ((stated >= 0) | (label >= 0)) & (routed.outcome != UNDECIDED)
        return cls(need, judged, (routed.outcome == yes) & judged, needed & judged)

    @property
    def missed(self) -> Mask:
        return self.needed & ~self.matched

    @property
    def needless(self) -> Mask:
        return self.matched & ~self.needed

    @cached_property
    def figures(self) -> dict[str, Any]:
        masks = (self.judged, self.matched, self.needed, self.matched & self.needed)
        labelled, found, needed, right = (int(np.count_nonzero(mask)) for mask in masks)
        shares = {"precision": right / found if found else None, "recall": right / needed if needed else None}
        return {"labelled": labelled, "matched": found, "needed": needed, "right": right} | shares

    @property
    def words(self) -> tuple[str, str]:
        """Precision and recall, as they are shown."""
        figures = self.figures
        precision, recall = (
            f"{figures['right']:,} of {figures[whole]:,} ({figures[share]:.0%})" if figures[whole] else f"none {whole}"
            for share, whole in (("precision", "matched"), ("recall", "needed"))
        )
        return (precision, recall) if figures["labelled"] else ("unlabelled", "unlabelled")


def unknown_name_notes(study: Study) -> list[str]:
    """Point out the names in the labels' lists that the catalogue lacks."""
    names = unknown_names(study.battery, study.run.records)
    if len(names) > _MAX_NAMES_SHOWN:
        names = [*names[:_MAX_NAMES_SHOWN], "…"]
    return [f"Some labels name what the catalogue lacks: {', '.join(names)}."] if names else []


def report(study: Study) -> PatternReport:
    """Give the precision and recall of each bundle and flag."""
    catalogue, rows = catalogue_of(study.battery), []
    figures: dict[str, Any] = {"bundles": {}, "evidence": {}}
    for need in catalogue.needs:
        matching = Matching.of(study, need)
        figures[need.group][need.name] = matching.figures
        rows.append("  {}: precision {}, recall {}".format(need.name, *matching.words))
    return PatternReport(figures, ["Bundles and evidence flags:", *rows, *unknown_name_notes(study)])
