// A tab's label actions. The frame's queue delivers them. They are also kept here, across a reload or a restart of the
// server, until they are known to be saved.
class LabelOutbox {
  static KEY = "labelOutbox";
  static MAX_UNDOS = 500;

  constructor() {
    const { count = 0, waiting = [], undoable = [] } = JSON.parse(sessionStorage.getItem(LabelOutbox.KEY) ?? "{}");
    // `buffered` has the keys that were typed for a record which has yet to arrive.
    Object.assign(this, { count, waiting, undoable, sent: 0, buffered: [], labellers: [] });
    addEventListener("beforeunload", (event) => {
      const unsent = window.frame?.unacknowledged().some(({ name }) => name === this.queue?.name);
      if (unsent || (this.buffered.length && this.bufferedFor === "cards")) event.preventDefault();
    });
  }

  add(fields) {
    const id = crypto.getRandomValues(new BigUint64Array(1))[0].toString(16);
    const action = { number: ++this.count, id, ...fields };
    this.waiting.push(action);
    return action;
  }

  // `receipt` is the number of the last action that the server has dealt with.
  confirm({ queue, receipt }) {
    if (queue.session !== this.queue?.session) this.sent = 0;
    this.queue = queue;
    this.waiting = this.waiting.filter(({ number }) => number > receipt);
    window.frame?.waiting(queue); // lets it forget what has been delivered
    this.flush();
  }

  flush() {
    this.undoable = this.undoable.slice(-LabelOutbox.MAX_UNDOS);
    const { count, waiting, undoable } = this;
    sessionStorage.setItem(LabelOutbox.KEY, JSON.stringify({ count, waiting, undoable }));
    const unsent = waiting.filter(({ number }) => number > this.sent);
    if (!unsent.length) return;
    // Components load in no fixed order.
    if (window.frame?.session !== this.queue.session) return void setTimeout(() => this.flush(), 50);
    this.sent = unsent.at(-1).number;
    window.frame.send(this.queue.name, unsent.map(({ shows, ...action }) => action));
  }
}

const outbox = (window.labelOutbox ??= new LabelOutbox());
