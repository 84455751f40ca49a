// A tab's label actions. Each is numbered, and is kept, across reloads too, until the server has dealt with it.
class LabelOutbox {
  static KEY = "labelOutbox";
  static MAX_UNDOS = 500;

  constructor() {
    const { count = 0, waiting = [], undoable = [] } = JSON.parse(sessionStorage.getItem(LabelOutbox.KEY) ?? "{}");
    Object.assign(this, { count, waiting, undoable, sent: 0 });
    // The actions that the labels on screen may not show yet. They can lag behind the receipt.
    this.recent = [...waiting];
    addEventListener("beforeunload", (event) => this.waiting.length && event.preventDefault());
  }

  add(fields) {
    const id = crypto.getRandomValues(new BigUint64Array(1))[0].toString(16);
    const action = { number: ++this.count, id, ...fields };
    this.waiting.push(action);
    this.recent.push(action);
    return action;
  }

  // `receipt` is the number of the last action that the server has dealt with.
  connect(element, receipt, send) {
    if (element !== this.element) this.sent = 0;
    Object.assign(this, { element, receipt, send });
    this.waiting = this.waiting.filter(({ number }) => number > receipt);
    this.flush();
  }

  // One batch is under way at a time, so that fast typing does not keep restarting a slow server's work.
  flush() {
    this.undoable = this.undoable.slice(-LabelOutbox.MAX_UNDOS);
    const { count, waiting, undoable } = this;
    sessionStorage.setItem(LabelOutbox.KEY, JSON.stringify({ count, waiting, undoable }));
    if (this.send && waiting.length && waiting[0].number > this.sent) {
      this.sent = waiting.at(-1).number;
      this.send(waiting.map(({ shows, ...action }) => action));
    }
    this.onchange?.();
  }
}

const outbox = (window.labelOutbox ??= new LabelOutbox());

function carry({ parentElement, data, setStateValue }) {
  parentElement.host.closest('[data-testid="stElementContainer"]').style.display = "none";
  outbox.connect(parentElement, data.receipt, (actions) => setStateValue("actions", actions));
}
