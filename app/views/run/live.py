"""Live runs: the endpoint, its key and the model, and what a run would cost."""

from dataclasses import dataclass

import streamlit as st

from batteries.backends.endpoint import PRESETS, base_url, environment_key, environment_url
from batteries.backends.pacing import MAX_CONCURRENCY
from batteries.base.errors import BadInput, BatteriesError
from batteries.base.words import counted, dollars
from batteries.data.records import Records
from batteries.data.request import model_for
from batteries.design.battery import Battery
from batteries.store.cache import Cache
from batteries.store.journal import StoredJournal
from batteries.workflows.estimate import Estimate, estimate
from ui import backend, buttons, inputs, model_field, session, tab
from ui.text import plain, problem
from views.run import scope

_OTHER = ""


@dataclass
class _Address:
    """What was last typed as another server's address, and the URL that it gave or why it gave none."""

    typed: str = ""
    url: str = _OTHER
    refusal: str = ""


def settings() -> None:
    url, battery = _endpoint(), session.current().battery
    if not url:
        return
    key, model = st.columns(2)
    key.text_input(
        "API key",
        type="password",
        autocomplete="off",
        key=backend.key_field(url),
        persist_state="session",
        placeholder="From the environment" if environment_key(url) else None if url in PRESETS else "If it needs one",
        help="It goes to this endpoint alone and is never saved, so a reload forgets it.",
    )
    newest = f" Here the newest is called {PRESETS[url].model}." if url in PRESETS else ""
    with model:
        model_field.draw(battery, newest)
    with st.container(horizontal=True):
        testing = st.button("Test the connection", help="Asks one tiny question.")
        with st.popover("More"):
            _more(url)
    if testing:
        _test(model_for(battery), newest)


def _endpoint() -> str:
    url = backend.chosen_url()
    names = {environment_url(): "From the environment"} | {address: preset.name for address, preset in PRESETS.items()}
    names[_OTHER] = "Another System One server"
    shown = url if url in names else _OTHER
    backend.setting(st.selectbox, "Endpoint", "endpoint", shown, options=names, format_func=names.get)
    if shown != _OTHER:
        st.caption(plain(url))
        return url
    address = tab.own(_Address)
    typed = address.typed if address.url == url else url
    st.text_input("Address", placeholder="http://127.0.0.1:8000", **inputs.bind("address", typed, _address_typed))
    if typed and not url:
        problem(address.refusal)
    return url


def _address_typed(typed: str) -> None:
    address = tab.own(_Address)
    try:
        address.typed, address.url = typed, base_url(typed)
    except BadInput as error:
        address.typed, address.url, address.refusal = typed, _OTHER, str(error)
    backend.choose("endpoint", address.url)


def _more(url: str) -> None:
    backend.setting(
        st.number_input,
        "Most requests in flight",
        "concurrency",
        backend.concurrency(),
        min_value=1,
        max_value=MAX_CONCURRENCY,
        help="A run uses fewer while the service says that it is busy.",
    )
    cache = Cache(session.workspace(), url)
    size = cache.size()
    st.caption(f"The cache holds {counted(size, 'answer')} from this endpoint.")
    with st.popover("Empty the cache", key=f"empty:{url}:{size}", disabled=not size):
        st.caption("Runs stay, but new ones pay again. This cannot be undone.")
        buttons.button(f"Forget {counted(size, 'answer')}", cache.clear, key="empty-cache", about=(url, size))


def _test(model: str, hint: str) -> None:
    from batteries.backends.live import check_connection

    try:
        with st.spinner("Asking…"):
            reply = check_connection(backend.chosen_endpoint(), model)
    except BatteriesError as error:
        problem(f"{error}{hint if 'model' in str(error) else ''}")
    else:
        st.success(plain(f"{reply.source.model} answered in {(reply.seconds or 0) * 1000:,.0f} ms."))


def forecast(records: Records | None) -> bool:
    """Show what a run would cost, and say whether one can start."""
    now, url = session.current(), backend.chosen_url()
    if records is None or now.record_set is None:
        return False
    cache, journal = Cache(session.workspace(), url), StoredJournal(session.workspace(), url, now.record_set.id)
    known = cache.size(), cache.version_of(model_for(now.battery)), journal.size()
    key = now.saved.id, now.saved.version, now.record_set.id, scope.identity(records), url, known
    found = _estimate(key, now.battery, records, cache, journal)
    with st.container(horizontal=True, gap="medium"):
        st.metric("Requests", f"{found.requests:,}", width="content")
        st.metric("Tokens, about", f"{found.tokens:,}", width="content")
        st.metric("Cost, about", plain(dollars(found.cost)), width="content", help="At TypeSafe’s list price.")
    st.caption(found.savings)
    if found.problem:
        st.warning(plain(f"Some records cannot be asked about. {found.problem}"))
    cap = backend.spending_cap()
    backend.setting(
        st.number_input,
        "Spending cap for a run, in dollars",
        "spending cap",
        cap,
        min_value=0.0,
        step=1.0,
        format="%g",
        width=240,
    )
    if found.cost > cap:
        st.warning("The run would stop at the cap. You can raise it then, and resume.")
    backend.chosen_endpoint()  # says what is missing
    return bool(found.answers)


@st.cache_resource(max_entries=4, show_spinner="Looking in the cache…")
def _estimate(
    key: tuple[object, ...], _battery: Battery, _records: Records, _cache: Cache, _journal: StoredJournal
) -> Estimate:
    return estimate(_battery, _records, _cache, _journal)
