// The browser's side of ui/frame.py. It is set up once for a tab, and outlives every page.

const BUTTONS = '.stButton, .stFormSubmitButton, .stMenuButton, .stPopover, [role="menuitem"]';

// Events are repeated with every message until Python acknowledges them, so none is lost with an interrupted rerun.
class Queue {
  events = [];
  number = 0;
  acknowledged = 0;

  connect({ session, acknowledged }, setStateValue) {
    if (session !== this.session) Object.assign(this, { events: [], acknowledged: 0 });
    Object.assign(this, { session, acknowledged: Math.max(this.acknowledged, acknowledged), setStateValue });
  }

  send(name, value, setStateValue = this.setStateValue) {
    this.events.push({ session: this.session, number: ++this.number, name, value });
    setStateValue("events", this.unacknowledged());
  }

  // For a component that carried events itself, and is about to go.
  takeOver() {
    if (this.unacknowledged().length) this.setStateValue("events", this.unacknowledged());
  }

  unacknowledged() {
    return this.events.filter(({ number }) => number > this.acknowledged);
  }

  // The values sent under a name that a component's data does not yet reflect. It may lag behind the frame's.
  waiting({ name, session, acknowledged }) {
    if (session !== this.session) return [];
    this.acknowledged = Math.max(this.acknowledged, acknowledged);
    this.events = this.events.filter((event) => event.name !== name || event.number > acknowledged);
    return this.events.filter((event) => event.name === name).map(({ value }) => value);
  }
}

// The second click of a double click may land on whatever the first one moved under the pointer.
function dropRepeatedClicks() {
  let firstWasOnButton = false;
  const drop = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  for (const type of ["mousedown", "mouseup", "click"]) {
    addEventListener(type, (event) => {
      if (type === "mousedown" && event.detail === 1) firstWasOnButton = Boolean(event.target.closest(BUTTONS));
      if (event.detail > 1 && firstWasOnButton) drop(event);
    }, true);
  }
  addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter" && event.target.closest(BUTTONS)) drop(event);
  }, true);
}

// Streamlit adds a history entry for each change of the query, and drops the query between pages.
function keepAddress() {
  const push = history.pushState.bind(history);
  history.pushState = (state, title, address) => {
    const next = new URL(address, location);
    if (next.pathname === location.pathname) return history.replaceState(state, title, next);
    for (const name of ["battery", "records", "run"]) {
      const value = new URLSearchParams(location.search).get(name);
      if (value && !next.searchParams.has(name)) next.searchParams.set(name, value);
    }
    push(state, title, next);
  };
}

function fetchFiles() {
  const fetched = new Set();
  const look = () => {
    for (const button of document.querySelectorAll('.st-key-plumbing [class*="st-key-file-"] button')) {
      const [file] = button.closest('[class*="st-key-file-"]').className.match(/st-key-file-\w+/);
      if (fetched.has(file)) continue;
      fetched.add(file);
      button.click();
    }
  };
  new MutationObserver(look).observe(document.body, { childList: true, subtree: true });
}

// What is typed just before a reload is sent, and the browser asks before it leaves.
function guardLeaving() {
  addEventListener("beforeunload", (event) => {
    document.querySelectorAll("text-box[data-unsent]").forEach((box) => box.commit());
    if (window.frame.unacknowledged().length) event.preventDefault();
  });
}

export default function ({ data, setStateValue }) {
  if (!window.frame) {
    window.frame = new Queue();
    dropRepeatedClicks();
    keepAddress();
    fetchFiles();
    guardLeaving();
  }
  window.frame.connect(data, setStateValue);
}
