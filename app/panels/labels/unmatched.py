"""Labels that match no option, and saying what they mean."""

import streamlit as st

from batteries.binding_edits import set_meaning
from batteries.labels import Unmatched, member_ids, member_names
from batteries.store import bindings
from batteries.values import counted, fingerprint
from panels.labels.desk import Desk
from ui import session
from ui.text import plain, shortened

_MOST = 20


def draw(desk: Desk) -> None:
    labels = sorted(desk.labels.unmatched, key=lambda label: -len(label.rows))
    if not labels:
        return
    with st.expander(f"{counted(len(labels), 'label')} with no meaning yet", icon=":material/help:"):
        commonest = f" These are the {_MOST} commonest." * (len(labels) > _MOST)
        st.caption(f"Their records count as unlabelled until you say what each stands for.{commonest}")
        for label in labels[:_MOST]:
            _one(desk, label)


def _one(desk: Desk, label: Unmatched) -> None:
    key, names = f"meaning:{fingerprint([label.subject.id, label.typed])}", member_names(label.subject)

    def chosen() -> None:
        member = member_ids(label.subject)[st.session_state[key]]
        known = set_meaning(desk.labels.bindings, label.subject, label.typed, member)
        bindings.save(session.workspace(), desk.saved.id, desk.record_set.id, known)
        session.refresh()

    ids = [shortened(desk.records.ids[row], 24) for row in label.rows[~desk.sealed[label.rows]][:5]]
    some = f": {', '.join(ids)}{', …' * (len(label.rows) > len(ids))}" if ids else ""
    st.selectbox(
        plain(f"{shortened(str(label), 200)} {counted(len(label.rows), 'record')}{some}"),
        range(len(names)),
        index=None,
        format_func=names.__getitem__,
        placeholder="It means…",
        key=key,
        on_change=chosen,
    )
