"""Drafts of questions in the workspace. They go with their battery."""

from functools import lru_cache

from pydantic import TypeAdapter

from batteries.design.drafts import Draft
from batteries.design.questions import Question
from batteries.store.workspace import Workspace, now

_QUESTION: TypeAdapter[Question] = TypeAdapter(Question)


@lru_cache(maxsize=64)
def _parse(body: str) -> Question:
    return _QUESTION.validate_json(body)


def listing(workspace: Workspace, battery_id: str, question_id: str) -> dict[str, Draft]:
    """List a question's drafts by their ids, oldest first."""
    query = "SELECT id, name, base, body, note FROM question_drafts WHERE battery = ? AND question = ?"
    rows = workspace.rows(f"{query} ORDER BY started_at", battery_id, question_id)
    return {key: Draft(key, name, _parse(base), _parse(body), note) for key, name, base, body, note in rows}


def questions(workspace: Workspace) -> list[tuple[str, str, Question]]:
    """List every draft's battery, name and wording."""
    rows = workspace.rows("SELECT battery, name, body FROM question_drafts ORDER BY started_at")
    return [(battery_id, name, _parse(body)) for battery_id, name, body in rows]


def save(workspace: Workspace, battery_id: str, draft: Draft) -> None:
    """Store a draft, or its newer wording."""
    wordings = draft.base.model_dump_json(), draft.question.model_dump_json()
    workspace.execute(
        "INSERT INTO question_drafts VALUES (?, ?, ?, ?, ?, ?, ?, ?) "
        "ON CONFLICT DO UPDATE SET base = excluded.base, body = excluded.body",
        *(draft.id, battery_id, draft.question.id, draft.name, *wordings, draft.note, now()),
    )


def delete(workspace: Workspace, draft_id: str) -> None:
    """Delete a draft, if it is there."""
    workspace.execute("DELETE FROM question_drafts WHERE id = ?", draft_id)
