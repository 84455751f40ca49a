"""Drafting another wording of a question beside the battery, which others may be editing too.

    editor = DraftEditor(workspace, saved, start(workspace, saved.id, "intent"))
    editor.apply("Reworded", lambda battery: edits.change_question(battery, "intent", instructions="Why?"))
    undo = editor.keep()

Until it is kept, a draft makes no version of the battery, so it lapses no certificate and makes no answer stale.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import count

from batteries.base.errors import BadInput
from batteries.design.battery import Battery
from batteries.design.drafts import Draft, carry_over, changed_parts, with_parts
from batteries.design.edits import by_id, with_question
from batteries.design.merge import EditConflict
from batteries.design.questions import Question
from batteries.design.subjects import member_ids
from batteries.store import question_drafts, versions
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace
from batteries.workflows import editing

Undo = Callable[[], object]


def start(workspace: Workspace, battery_id: str, question_id: str, like: Draft | None = None) -> Draft:
    """Begin a draft from the battery's wording, or `like` another draft. One that changes nothing is used again."""
    with workspace.writing():
        present = _present(workspace, battery_id, question_id)
        if like and changed_parts(present, like.on(present)):
            return propose(workspace, battery_id, like.base, like.question)
        for draft in question_drafts.listing(workspace, battery_id, question_id).values():
            if not draft.note and not changed_parts(present, draft.on(present)):
                draft = replace(draft, base=present, question=present)
                question_drafts.save(workspace, battery_id, draft)
                return draft
        return propose(workspace, battery_id, present, present)


def propose(
    workspace: Workspace, battery_id: str, base: Question, question: Question, *, title: str = "Draft", note: str = ""
) -> Draft:
    """Store a wording as a new draft, named with `title` and a number. `base` is the wording that it was made from."""
    with workspace.writing():
        versions.load(workspace, battery_id)  # a deleted battery must be left no draft
        others = question_drafts.listing(workspace, battery_id, base.id).values()
        draft = replace(Draft.of(base, _free_name(title, others)), question=question, note=note)
        question_drafts.save(workspace, battery_id, draft)
    return draft


def can_set_aside(present: Question, earlier: Question) -> bool:
    """Tell whether a question has only been reworded since, so that `set_aside` can bring an earlier wording back."""
    same_members = present.kind == earlier.kind and member_ids(present) == member_ids(earlier)
    return same_members and present.fingerprint != earlier.fingerprint


def set_aside(editor: editing.Editor, earlier: Question) -> Draft:
    """Give the battery an earlier wording of a question back, and make a draft of the edits since."""
    present = by_id(editor.battery.questions, earlier.id)
    restored = with_parts(present, changed_parts(present, earlier))
    with editor.workspace.writing():
        editor.apply(f"Moved the rewording of {present.key} to a draft", lambda b: with_question(b, restored))
        return propose(editor.workspace, editor.battery_id, restored, present)


class DraftEditor:
    """Makes edits to a draft as a user saw it, and carries each over to the stored one."""

    def __init__(self, workspace: Workspace, seen: Saved, draft: Draft) -> None:
        self.workspace, self.battery_id, self.draft = workspace, seen.id, draft
        #: The battery's own wording, as the user saw it.
        self.present = by_id(seen.battery.questions, draft.question.id)
        #: The battery as it would be with the draft: what the user saw, with their own edits since.
        self.battery = with_question(seen.battery, draft.on(self.present))

    @property
    def question(self) -> Question:
        """The draft's wording."""
        return self.battery.by_id[self.present.id]

    def apply(self, summary: str, change: Callable[[Battery], Battery]) -> None:
        """Save an edit of the draft. Raises EditConflict if one made elsewhere is in the way.

        If another tab has discarded or kept the draft, it comes back, so that what was typed is neither lost nor in
        the battery. `summary` is not used, since a draft has no history.
        """
        mine = change(self.battery)
        with self.workspace.writing():
            present = _present(self.workspace, self.battery_id, self.present.id)
            draft = (self._stored() or self.draft).edited(present, self.question, mine.by_id[present.id])
            self._save(draft)
        self.battery = mine

    def keep(self) -> Undo:
        """Put the draft's changes in the battery, and delete the draft.

        That overwrites the conflicts that the user saw. Any other change to the same parts, or to the draft, raises
        EditConflict.
        """
        if not changed_parts(self.present, self.question):
            raise BadInput("This draft has no changes to keep.")
        with self.workspace.writing():
            draft, newest = self._as_seen(), versions.load(self.workspace, self.battery_id)
            try:
                kept = carry_over(self.present, self.question, by_id(newest.battery.questions, self.present.id))
            except EditConflict:
                message = "Nothing was kept: another tab has just reworded the same part. Look at it, then choose."
                raise EditConflict(message) from None
            summary = f"Kept “{draft.name}” of {kept.key}"
            edit = editing.Editor(self.workspace, newest).apply(summary, lambda battery: with_question(battery, kept))
            question_drafts.delete(self.workspace, draft.id)

        def undo() -> None:
            with self.workspace.writing():
                editing.undo(self.workspace, edit)
                self._restore(draft)

        return undo

    def discard(self) -> Undo:
        """Delete the draft, unless another tab has edited it since it was seen."""
        with self.workspace.writing():
            draft = self._as_seen()
            question_drafts.delete(self.workspace, draft.id)
        return lambda: self._restore(draft)

    def _stored(self) -> Draft | None:
        return question_drafts.listing(self.workspace, self.battery_id, self.present.id).get(self.draft.id)

    def _as_seen(self) -> Draft:
        draft = self._stored()
        if draft is None:
            raise EditConflict("Another tab has already kept or discarded that draft.")
        if changed_parts(self.question, draft.on(self.present)):
            raise EditConflict("Nothing was done: another tab has just changed the draft. Look at it, then choose.")
        return draft

    def _restore(self, draft: Draft) -> None:
        with self.workspace.writing():
            _present(self.workspace, self.battery_id, self.present.id)
            self._save(self._stored() or draft)

    def _save(self, draft: Draft) -> None:
        stored = question_drafts.listing(self.workspace, self.battery_id, self.present.id)
        if draft.id not in stored and any(other.name == draft.name for other in stored.values()):
            draft = replace(draft, name=_free_name(draft.name.rpartition(" ")[0], stored.values()))
        question_drafts.save(self.workspace, self.battery_id, draft)
        self.draft = draft


def _present(workspace: Workspace, battery_id: str, question_id: str) -> Question:
    return by_id(versions.load(workspace, battery_id).battery.questions, question_id)


def _free_name(title: str, others: Iterable[Draft]) -> str:
    taken = {other.name for other in others}
    return next(name for number in count(1) if (name := f"{title} {number}") not in taken)
