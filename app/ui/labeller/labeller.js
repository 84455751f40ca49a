// Labelling without waiting for the server. Python sends the rows ahead; a key changes them here at once, and puts an
// action that names its record and question in the outbox.

const MODIFIER = /Mac|iPhone|iPad/.test(navigator.platform) ? "⌘" : "Ctrl+";
const HELD_KEYS = /^(.|enter|backspace|mod\+z|mod\+enter)$/u;
const TAKES_KEYS = "input:not([type=checkbox], [type=radio]), textarea, select, [contenteditable], [role=dialog], [role=listbox]";
const SEALED = "🔒 sealed";
const counted = (count, noun) => `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

// The second click of a double click would land on whatever the first one brought up.
function button(properties, act, ...children) {
  const onclick = ({ detail }) => detail < 2 && act();
  return element("button", { type: "button", onclick, ...properties }, ...children);
}

const keycap = (text) => element("kbd", { ariaHidden: "true" }, text);
const optionsOf = (row, subject) => row.cells[subject.id].options ?? subject.options;
const nameOf = (row, subject, member) => optionsOf(row, subject).find(({ id }) => id === member)?.name;

// What the layouts share: the toolbar, the keys, saving a label, and taking one back.
class Labeller {
  constructor(root, data) {
    this.data = data;
    this.undoButton = element("button", { type: "button", onclick: () => this.undo() }, "Undo", keycap(`${MODIFIER}Z`));
    this.count = element("span");
    this.note = element("span", { className: "note", role: "status" });
    this.saving = element("span", { className: "saving" });
    this.bar = element("div", { className: "bar" }, this.undoButton, this.count, this.note, this.saving);
    this.body = element("div");
    this.box = element("div", { className: `labeller ${data.layout}-layout` }, this.bar, this.body);
    root.querySelector(".labeller")?.remove();
    root.append(this.box);
  }

  update(data) {
    this.data = data;
    outbox.confirm(data);
    // A copy, since Streamlit may pass the same data again.
    const rows = structuredClone(data.rows);
    for (const { shows } of outbox.waiting) this.show(rows, shows);
    this.take(rows);
    this.draw();
    this.replay();
  }

  replay() {
    while (outbox.buffered.length && !this.waitingForRows && this === outbox.labellers.at(-1)) {
      const act = this.actionOf(outbox.buffered.shift(), null);
      if (act) act();
    }
    this.drawBar();
  }

  show(rows, { view, row, subject, cell }) {
    const found = view === this.data.view && rows.find((each) => each.row === row);
    if (found) Object.assign(found.cells[subject] ?? {}, cell);
    return found;
  }

  label(row, subject, member) {
    const { battery, record_set, how, within, answer_shown, view } = this.data;
    const { label, ask, sealed } = row.cells[subject.id];
    const place = { view, row: row.row, subject: subject.id };
    const shows = { ...place, cell: { label: member, ask: member === null, sealed: false } };
    const words = `${row.id}, ${subject.name}: ${nameOf(row, subject, member) ?? "no label"}`;
    const edit = [row.record, subject.id, member, row.position];
    const { id } = outbox.add({ kind: "label", battery, record_set, how, within, answer_shown, edit, words, shows });
    outbox.undoable.push({ id, record_set, record: row.record, words, shows: { ...place, cell: { label, ask, sealed } } });
    this.show([row], shows);
    this.changed(`Labelled ${words}`);
  }

  get lastOwnEdit() {
    return outbox.undoable.findLast(({ record_set }) => record_set === this.data.record_set);
  }

  undo() {
    const last = this.lastOwnEdit;
    if (!last) return;
    outbox.undoable.splice(outbox.undoable.indexOf(last), 1);
    this.undone(outbox.add({ kind: "undo", record_set: last.record_set, edit_id: last.id, shows: last.shows }));
    this.changed(`Undid ${last.words}`);
  }

  changed(note) {
    this.note.textContent = note;
    this.draw();
    outbox.flush();
  }

  drawBar() {
    const waiting = outbox.waiting.length, buffered = outbox.buffered.length;
    this.undoButton.disabled = !this.lastOwnEdit;
    this.saving.textContent = buffered ? `${counted(buffered, "key")} waiting…` : waiting ? `Saving ${waiting}…` : this.note.textContent && "✓ Saved";
    this.box.ariaBusy = String(waiting + buffered > 0);
  }

  // Keys typed in a field elsewhere on the page, or in a dialog, belong to it.
  keydown(event) {
    const [target] = event.composedPath();
    const ours = this.box.contains(target);
    if (event.isComposing || (!ours && target.closest?.(TAKES_KEYS))) return;
    // Streamlit cannot see that a field in here has the focus, and would take letters for its own shortcuts.
    if (ours) event.stopPropagation();
    const modified = event.ctrlKey || event.metaKey;
    const key = `${modified ? "mod+" : ""}${modified && event.shiftKey ? "shift+" : ""}${event.key.toLowerCase()}`;
    if (event.altKey && !event.getModifierState("AltGraph")) return;
    const holding = this.waitingForRows && HELD_KEYS.test(key);
    const act = holding ? () => this.hold(key) : this.actionOf(key, target);
    if (!act) return;
    event.preventDefault();
    event.stopPropagation();
    // A key that is held down would label records that nobody has read.
    if (!event.repeat || key.startsWith("arrow")) act();
  }

  hold(key) {
    outbox.buffered.push(key);
    outbox.bufferedFor = this.data.layout;
    this.drawBar();
  }

  // `target` is null for a key that was buffered.
  actionOf(key, target) {
    if (key === "mod+z") return !this.picker?.typed && (() => this.undo());
    return this.action(key, target);
  }
}
