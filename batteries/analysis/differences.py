"""What differs between two batteries, as lines for a person to read."""

from difflib import SequenceMatcher

from batteries.analysis.pairing import pair_subjects
from batteries.base.jsontext import as_text
from batteries.design.battery import Battery
from batteries.design.policy import Decision
from batteries.design.questions import Noul
from batteries.design.subjects import Subject, subject_name, subjects
from batteries.engine.describe import condition_words


def differences(before: Battery, after: Battery) -> dict[str, list[str]]:
    """Under the name of each part that differs, its lines that went ("- …") and came ("+ …")."""
    pairs = pair_subjects(before, after)
    earlier, kept = {new.id: old for old, new in pairs}, {old.id for old, _ in pairs}
    parts = [("(state)", _state_lines(before), _state_lines(after))]
    parts += [(subject_name(old), _lines(before, old), []) for old in subjects(before) if old.id not in kept]
    parts += [
        (subject_name(new), _lines(before, earlier[new.id]) if new.id in earlier else [], _lines(after, new))
        for new in subjects(after)
    ]
    found: dict[str, list[str]] = {}
    for name, old, new in parts:
        for change, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            if change != "equal":
                found.setdefault(name, []).extend(f"- {line}" for line in old[start:end])
                found[name].extend(f"+ {line}" for line in new[new_start:new_end])
    return found


def _state_lines(battery: Battery) -> list[str]:
    return [f"fields: {', '.join(battery.fields) or 'all of the record'}"]


def _lines(battery: Battery, subject: Subject) -> list[str]:
    if isinstance(subject, Decision):
        return _decision_lines(battery, subject)
    lines = [f"{subject.kind.capitalize()}: {as_text(subject.instructions or '')}"]
    if isinstance(subject, Noul):
        return lines + [
            f"{s}: {as_text(text)}" for s, text in (("true", subject.true), ("false", subject.false)) if text
        ]
    return lines + [f"{o.name}: {as_text(o.description)}" if o.description else o.name for o in subject.options]


def _decision_lines(battery: Battery, decision: Decision) -> list[str]:
    lines = [f"only when {condition_words(battery, decision.only_when)}"] if decision.only_when else []
    lines += [f"{decision.outcome(r.outcome).name} if {condition_words(battery, r.when)}" for r in decision.rules]
    lines.append(f"otherwise {decision.outcome(decision.default).name}")
    for outcome in decision.outcomes:
        acts_on = ", ".join(sorted(battery.by_id[question].key for question in battery.acts_on(decision, outcome)))
        how = f"is automatic, and acts on {acts_on or 'no answer'}" if outcome.automatic else "goes to a person"
        lines.append(f"{outcome.name} {how}")
    return lines
