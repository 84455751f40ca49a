"""Adding logs, and forgetting them."""

from dataclasses import dataclass, field

import streamlit as st

from batteries.base.errors import BatteriesError
from batteries.base.ids import new_id
from batteries.review.periods import Reference
from batteries.workflows import experiments, monitor, samples
from ui import buttons, certificate, notices, session, tab

PLACE = "logs"


@dataclass
class _Upload:
    #: The uploader's key. A new widget is an empty one.
    key: str = field(default_factory=new_id)


def first(reference: Reference) -> None:
    """Ask for the first log."""
    st.markdown("Add what the shipped code has logged. A log that has grown or overlaps another is counted once.")
    _uploader(reference)
    offer_sample(reference)


def menu(reference: Reference) -> None:
    """Offer to add further logs, and to start again."""
    with st.popover("Add logs", icon=":material/upload:", key=f"add-logs:{tab.own(_Upload).key}"):
        _uploader(reference)

    def forget() -> None:
        monitor.forget(session.workspace(), reference.fingerprint)
        notices.say("The logs and the audit are forgotten.", PLACE)

    with st.popover("Start again", icon=":material/delete:", type="tertiary"):
        st.markdown("Forget these logs and the audit's labels for good? The experiment stays.")
        buttons.button("Forget them", forget, key="forget-logs", about=reference.fingerprint)


def _uploader(reference: Reference) -> None:
    state = tab.own(_Upload)
    uploads = st.file_uploader("Logs", accept_multiple_files=True, key=f"logs:{reference.fingerprint}:{state.key}")
    st.caption("For large files, or on a schedule:")
    st.code(f"batteries check {reference.fingerprint} --monitor production.jsonl", "bash")
    if not uploads:
        return
    said, refused = [], False
    with st.spinner("Counting the lines…"):
        for upload in uploads:
            upload.seek(0)
            try:
                said.append(str(monitor.add(session.workspace(), reference, upload, upload.name)))
            except BatteriesError as error:
                said.append(f"{upload.name}: {error}")
                refused = True
        state.key = new_id()
        (notices.refuse if refused else notices.say)(" ".join(said), PLACE)
    st.rerun()


def offer_sample(reference: Reference | None) -> None:
    """Offer the sample's log to a battery that has its wording. Without an experiment, one is frozen first."""
    workspace, now = session.workspace(), session.current()
    if not samples.fits_sample_log(reference.battery if reference else now.battery) or not (reference or now.study):
        return

    def add() -> None:
        held_to = reference
        if held_to is None:
            assert now.study and now.run_info
            standing = [each for each in certificate.latest().values() if not certificate.lapsed(each)]
            name = experiments.default_name(workspace, now.saved)
            info = experiments.keep(workspace, now.study, now.saved, now.run_info, name, certificates=standing)
            held_to = monitor.reference_of(workspace, info.fingerprint)
        notices.say(str(monitor.add_file(workspace, held_to, samples.sample_log())), PLACE)

    label = "Add the sample's log" if reference else "Freeze the sample, and add its log"
    about = reference.fingerprint if reference else now.saved.version
    buttons.button(label, add, key="sample-log", about=about, icon=":material/science:")
    st.caption("Six invented days with scripted answers. Certify a limit before freezing, and the audit will test it.")
