"""Trying another model on the same records, while the battery and its certificate stay as they are.

job = jobs.start(workspace, saved, record_set.id, records, backend, challenger=Challenger("jev-1.15.0"))
whole = loader.study(as_asked(saved, job.wait().info), job.info, record_set).whole
promote(editor, job.info, whole, goal)
"""

from dataclasses import replace

from batteries.analysis.certificate import Attempt, Limits, obstacle
from batteries.base.errors import BadInput
from batteries.design.battery import Battery
from batteries.design.policy import Decision
from batteries.engine.study import Study
from batteries.store import certificates, runs, versions
from batteries.store.runs import RunInfo
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace
from batteries.workflows import certify
from batteries.workflows.certify import Goal, Place
from batteries.workflows.editing import Editor


def as_asked(saved: Saved, challenger: RunInfo) -> Saved:
    """Give today's battery, with the model that a challenger asked for. It is not stored."""
    return replace(saved, battery=challenger.asking(saved.battery))


def goal_for(workspace: Workspace, battery_id: str, decision: Decision) -> Goal:
    """Give what a challenger has to meet: the limits last certified, or else those last set."""
    goal = certify.goal_of(workspace, battery_id) or Goal(limits=Limits(error=0.05))
    for stored in certificates.history(workspace, battery_id):
        if stored.certificate and stored.look.decision[0] == decision.id:
            return goal.replace(decision=decision.name, limits=stored.limits, by=stored.certificate.by)
    return goal.replace(decision=decision.name, limits=goal.limits or Limits(error=0.05))


def promote(editor: Editor, challenger: RunInfo, whole: Study, goal: Goal | None) -> Attempt | None:
    """Make a challenger the battery's model and its run the chosen one, all at once.

    With a goal it is certified first, and the battery takes the thresholds too. A failure keeps only the attempt.
    """
    workspace, place = editor.workspace, Place(challenger.battery, challenger.record_set)
    if reason := obstacle(whole):
        raise BadInput(reason)
    with workspace.writing():
        if challenger.id not in runs.listing(workspace, place.battery, challengers=True):
            raise BadInput("That challenger has already been promoted or deleted.")
        if challenger.asking(versions.load(workspace, place.battery).battery) != whole.battery:
            raise BadInput("Nothing was promoted: the battery has just changed. Look again first.")
        made = certify.certify_run(workspace, whole, goal, place) if goal else None
        if made and not made.certificate:
            return made
        setting = made.certificate.thresholds if made and made.certificate else {}

        def change(battery: Battery) -> Battery:
            return certify.with_setting(challenger.asking(battery), setting, whole.run.measured_model)

        editor.apply(f"Promoted {whole.run.origin}", change)
        runs.promote(workspace, challenger.id)
        workspace.prefer(f"run:{place.battery}", challenger.id)
    return made
