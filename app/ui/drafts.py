"""Which wording of a question this tab edits: the battery's own, or one of its drafts."""

from dataclasses import dataclass

from batteries.design.battery import Battery
from batteries.design.drafts import Draft
from batteries.design.merge import merge
from batteries.design.questions import Question
from batteries.store import question_drafts
from batteries.workflows import drafting
from batteries.workflows.drafting import DraftEditor
from batteries.workflows.editing import Editor
from batteries.workflows.trying import BATTERY
from ui import session


def listing(question_id: str) -> dict[str, Draft]:
    """List a question's drafts by their ids."""
    return question_drafts.listing(session.workspace(), session.current().saved.id, question_id)


def chosen(question_id: str) -> str | None:
    """Give the id of the draft that this tab edits, or BATTERY. None if the tab has yet to choose."""
    return session.chosen(f"draft:{question_id}")


def choose(question_id: str, draft_id: str) -> None:
    """Make this tab edit a draft, or with BATTERY the battery."""
    session.choose(f"draft:{question_id}", draft_id)


def start(question_id: str, like: Draft | None = None) -> Draft:
    """Begin a draft, and make this tab edit it."""
    draft = drafting.start(session.workspace(), session.current().saved.id, question_id, like)
    choose(question_id, draft.id)
    return draft


def editor_of_chosen(question_id: str) -> DraftEditor:
    """Open the draft that this tab edits, as it is stored. If the tab edits none, one is begun."""
    draft = listing(question_id).get(chosen(question_id) or BATTERY) or start(question_id)
    return DraftEditor(session.workspace(), session.current().saved, draft)


@dataclass
class Target:
    """What a question's wording fields edit in this rerun."""

    question_id: str
    editor: Editor | DraftEditor

    @classmethod
    def of(cls, question_id: str) -> "Target":
        """Open the wording that this tab has chosen."""
        return cls(question_id, editor_of_chosen(question_id) if chosen(question_id) else session.editor())

    @property
    def drafting(self) -> DraftEditor | None:
        """The draft's editor, if a draft is edited."""
        return self.editor if isinstance(self.editor, DraftEditor) else None

    @property
    def id(self) -> str:
        """The draft's id, or BATTERY."""
        return self.drafting.draft.id if self.drafting else BATTERY

    @property
    def battery(self) -> Battery:
        """The battery with this wording."""
        return self.editor.battery

    @property
    def question(self) -> Question:
        return self.battery.by_id[self.question_id]

    def apply(self, summary: str, change: session.Change) -> None:
        """Save an edit. One that was typed after a switch to another wording, but before the redraw, goes there."""
        if session.current().saved.id != self.editor.battery_id or (chosen(self.question_id) or BATTERY) == self.id:
            self.editor.apply(summary, change)
            return
        seen, mine = self.battery, change(self.battery)
        other = editor_of_chosen(self.question_id) if chosen(self.question_id) else _newest_editor()
        other.apply(summary, lambda theirs: merge(seen, mine, theirs))
        self.editor.battery = mine


def _newest_editor() -> Editor:
    return Editor(session.workspace(), session.current().saved)
