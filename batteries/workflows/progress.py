"""Where the work on a battery stands, from its records to production, and the one next step.

    found = Work(StudyLoader(workspace), saved, record_set, run).progress(measure=True)
    found.next.step.label  # "Label some records"

Without `measure` it reads no record and no answer, and so is quick at any size.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from batteries.base.words import counted
from batteries.design.edits import is_placeholder
from batteries.design.policy import Decision
from batteries.engine.pattern import level_of
from batteries.engine.study import Tally
from batteries.review.reply import STANDING_WORDS
from batteries.review.reply import standing as verdict_of
from batteries.store import certificates, contents, experiments, monitors, versions
from batteries.store.certificates import Stored
from batteries.store.record_sets import RecordSet
from batteries.store.runs import RunInfo
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace
from batteries.workflows import standing
from batteries.workflows.stored_study import Studies, StudyLoader

#: With fewer labelled records, too few mistakes show to work on. A certificate plans its own number.
MIN_LABELLED = 30

#: "attention" is for what was done and no longer holds, or has gone wrong.
State = Literal["done", "to do", "attention"]


class Step(NamedTuple):
    """Something to do, and the page where it is done."""

    view: str
    label: str


class Stage(NamedTuple):
    """One part of the work."""

    name: str
    state: State
    summary: str
    #: What would finish it or, once it is done, where to look at it.
    step: Step


class Headline(NamedTuple):
    """One decision's counts, on the labels that are not sealed."""

    decision: str
    noun: str
    size: int
    tally: Tally


class Progress(NamedTuple):
    stages: list[Stage]
    #: The stage to work on.
    next: Stage
    #: None without rules, without answers to the present wording, or without `measure`.
    headline: Headline | None


def reworded_since(workspace: Workspace, saved: Saved, version: int) -> bool:
    """Tell whether the wording is newer than a version. It reads versions alone, and so is quick after each edit."""
    if version == saved.version:
        return False
    return versions.load(workspace, saved.id, version).battery.wording_fingerprint != saved.battery.wording_fingerprint


@dataclass(frozen=True)
class Work:
    """A battery, with the records and the run that are chosen for it."""

    loader: StudyLoader
    saved: Saved
    record_set: RecordSet | None
    run: RunInfo | None

    def progress(self, *, measure: bool) -> Progress:
        """Look at every stage. `measure` reads the run, for the headline and to check certificates against labels."""
        records, labels, wording, rules = self._records(), self._labels(), self._wording(), self._rules()
        certificate, certified = self._certificate(measure)
        production = self._production()
        stages = [records, labels, wording, rules, certificate, self._review(), production]
        first = [production] if production.state == "attention" else []
        if self._is_blank:  # there is nothing to label until there is a question
            first += [records, wording]
        next_stage = next((stage for stage in first + stages if stage.state != "done"), production)
        has_figures = measure and wording.state == rules.state == "done"
        headline = self._headline(certified or self.saved.battery.policy.decisions[0]) if has_figures else None
        return Progress(stages, next_stage, headline)

    def lacking(self) -> Step | None:
        """Give the first step without which no record has an outcome, if there is one."""
        needed = self._records(), self._wording(), self._rules()
        return next((stage.step for stage in needed if stage.state != "done"), None)

    @property
    def _is_blank(self) -> bool:
        return all(map(is_placeholder, self.saved.battery.questions))

    def _records(self) -> Stage:
        if self.record_set is None:
            return Stage("Records", "to do", "None yet", Step("records", "Add records"))
        summary = f"{self.record_set.size:,} in “{self.record_set.name}”"
        return Stage("Records", "done", summary, Step("records", "See the records"))

    def _labels(self) -> Stage:
        step = Step("labels", "Label some records")
        labelled = contents.labelled_records(self.loader.workspace, self.record_set.id) if self.record_set else 0
        if self.record_set is None or not labelled:
            return Stage("Labels", "to do", "No record has its right answer yet", step)
        summary = f"{labelled:,} of {counted(self.record_set.size, 'record')} labelled"
        if labelled < min(MIN_LABELLED, self.record_set.size):
            return Stage("Labels", "to do", f"{summary}: too few to show the mistakes", step)
        return Stage("Labels", "done", summary, step)

    def _wording(self) -> Stage:
        questions = counted(len(self.saved.battery.questions), "question")
        if self.run is None and self._is_blank:
            return Stage("Wording", "to do", "No question yet", Step("questions", "Write a question"))
        if self.run is None:
            return Stage("Wording", "to do", f"{questions}, not asked yet", Step("run", "Run the battery"))
        if reworded_since(self.loader.workspace, self.saved, self.run.version):
            step = Step("run", "Ask the present wording")
            return Stage("Wording", "attention", f"{questions}, changed since the run", step)
        summary = f"{questions}, with {self.run.backend} answers"
        if self.run.stopped:
            summary += " from a run that stopped early"
        elif self.run.scope_size:
            summary += f" for {counted(self.run.scope_size, 'record')}"
        return Stage("Wording", "done", summary, Step("questions", "See the questions"))

    def _rules(self) -> Stage:
        policy = self.saved.battery.policy
        if not policy.decisions:
            return Stage("Rules", "to do", "None yet", Step("rules", "Write the rules that act on the answers"))
        rules = sum(len(decision.rules) for decision in policy.decisions)
        summary = f"{counted(rules, 'rule')} and {counted(len(policy.thresholds), 'threshold')}"
        return Stage("Rules", "done", summary, Step("rules", "See the rules"))

    def _certificate(self, measure: bool) -> tuple[Stage, Decision | None]:
        """Describe the newest certificate that stands, and give its decision. Failing that, say why none does."""
        step = Step("tune", "Certify the thresholds")
        decisions = {decision.id: decision for decision in self.saved.battery.policy.decisions}
        history = certificates.history(self.loader.workspace, self.saved.id)
        attempts = [each for each in history if each.look.decision[0] in decisions]
        ended: list[str] = []
        for attempt in attempts:
            if certificate := attempt.certificate:
                decision = decisions[attempt.look.decision[0]]
                if not (reasons := self._lapsed(attempt, decision, measure)):
                    summary = f"For “{decision.name}”, {certificate.limits.words(noun=certificate.noun)}"
                    summary += "" if measure else ", unless the labels or answers have changed since"
                    return Stage("Certificate", "done", summary, step), decision
                ended = ended or reasons
        if ended:
            step = Step("tune", "Certify the thresholds again")
            return Stage("Certificate", "attention", f"It no longer holds. {ended[0]}", step), None
        summary = "The last attempt fell short" if attempts else "None yet: it shows that mistakes stay under a limit"
        return Stage("Certificate", "to do", summary, step), None

    def _lapsed(self, attempt: Stored, decision: Decision, measure: bool) -> list[str]:
        assert attempt.certificate
        if self.record_set and self.run and measure:
            return standing.lapsed(attempt, self._studies(decision).whole, self.record_set.id)
        if self.record_set is None or attempt.record_set not in ("", self.record_set.id):
            return [standing.ANOTHER_SET]
        if self.run is None:
            return ["The run that it rests on is gone."]
        return attempt.certificate.lapsed_by(level_of(self.saved.battery, decision.id).battery)

    def _review(self) -> Stage:
        workspace, now = self.loader.workspace, self.saved.battery
        newest = next((info for info in experiments.listing(workspace).values() if info.battery == self.saved.id), None)
        if newest is None:
            return Stage("Review", "to do", "Not sent to anyone yet", Step("share", "Send it for review"))
        then = versions.load(workspace, self.saved.id, newest.version).battery
        designs = [(b.wording_fingerprint, b.rules_fingerprint, b.policy.values, b.model) for b in (then, now)]
        if designs[0] != designs[1]:
            step = Step("share", "Send it for review again")
            return Stage("Review", "attention", f"The battery has changed since “{newest.name}”", step)
        verdict = verdict_of(experiments.replies(workspace, newest.fingerprint))
        summary = f"{STANDING_WORDS[verdict]}: “{newest.name}”"
        if verdict is None:
            return Stage("Review", "to do", summary, Step("share", "Import the reviewer's reply"))
        state: State = "done" if verdict == "approve" else "attention"
        return Stage("Review", state, summary, Step("share", "Read the reviewer's reply"))

    def _production(self) -> Stage:
        if not monitors.summaries(self.loader.workspace, self.saved.id):
            step = Step("export", "Export the code, then add its log")
            return Stage("Production", "to do", "No log from production yet", step)
        from batteries.workflows import monitor  # it imports the readers of logs, which a first start has no use for

        status = monitor.status(self.loader.workspace, self.saved.id)
        assert status
        summary = f"{status.state.capitalize()}. {status.reason}"
        if status.is_alarm:
            return Stage("Production", "attention", summary, Step("monitor", "See what changed in production"))
        state: State = "done" if status.state == "holding" else "to do"
        return Stage("Production", state, summary, Step("monitor", "Add the newest log"))

    def _studies(self, decision: Decision) -> Studies:
        assert self.run and self.record_set
        level = level_of(self.saved.battery, decision.id)
        name = None if level.battery is self.saved.battery else level.name
        return self.loader.study(self.saved, self.run, self.record_set, name)

    def _headline(self, decision: Decision) -> Headline:
        study = self._studies(decision).visible
        return Headline(decision.name, study.noun, len(study), study.tallies[decision.id])
