// One record that is open on some page: a line for each of its labels. The keys act on the line that is marked.
class Opened extends Labeller {
  take(rows) {
    this.rows = rows;
    this.lines = rows.flatMap((row) => this.data.subjects.filter(({ id }) => row.cells[id]).map((subject) => ({ row, subject })));
    // By name, since a label can take other lines away.
    for (const line of this.lines) line.name = `${line.row.row} ${line.subject.id}`;
    if (!this.line) this.marked = (this.lines.find(({ subject }) => subject.id === this.data.first) ?? this.lines[0])?.name;
  }

  get line() {
    return this.lines.find(({ name }) => name === this.marked);
  }

  // Undo here must not change a record that is out of sight.
  get lastOwnEdit() {
    const [{ record }] = this.data.rows;
    return outbox.undoable.findLast((each) => each.record_set === this.data.record_set && each.record === record);
  }

  undone({ shows }) {
    this.show(this.rows, shows);
  }

  // After a click on another row of a table this record is about to go, and keys are meant for the next.
  chosenElsewhere(target) {
    this.waitingForRows = Boolean(target.closest?.("[role=grid] td"));
  }

  choose(line, option) {
    const { label, sealed } = line.row.cells[line.subject.id];
    this.mark(line, false);
    if (sealed || label !== option.id) this.label(line.row, line.subject, option.id);
    else this.changed(`Already labelled ${option.name}`);
  }

  mark(line, expanded) {
    this.marked = line.name;
    this.picker = expanded ? pickerFor(optionsOf(line.row, line.subject), (option) => this.choose(this.line, option)) : null;
  }

  toggle(line) {
    this.mark(line, !(this.picker && line.name === this.marked));
    this.draw();
    this.picker?.input?.focus();
  }

  // A sealed label cannot be checked against its replacement, so no single key or click replaces one.
  suggestions(line) {
    return line.row.cells[line.subject.id].sealed ? null : new Suggestions(line.row, line.subject, (option) => this.choose(line, option));
  }

  action(key, target) {
    const { line } = this, step = { "[": -1, "]": 1 }[key];
    if (!line) return null;
    if (this.picker && key === "escape") return () => this.toggle(line);
    if (this.picker?.typed) return this.picker.action(key, target);
    if (key === "/") return () => this.toggle(line);
    if (step) return () => this.step(step);
    return this.suggestions(line)?.action(key) || this.picker?.action(key, target);
  }

  step(by) {
    this.mark(this.lines[this.lines.indexOf(this.line) + by] ?? this.line, false);
    this.draw();
    this.body.querySelector(".marked").scrollIntoView({ block: "nearest" });
  }

  draw() {
    this.drawBar();
    this.count.replaceChildren(...(this.lines.length > 1 ? [keycap("["), " ", keycap("]"), " move between labels"] : []));
    // Left alone while it shows the same, so that it keeps what has been typed and how far it is scrolled.
    const showing = JSON.stringify([this.rows, this.data.subjects, this.marked]);
    if (showing === this.showing && this.picker === this.drawnPicker) return;
    Object.assign(this, { showing, drawnPicker: this.picker });
    const focused = this.box.getRootNode().activeElement, hadFocus = this.body.contains(focused);
    this.body.className = "lines";
    this.body.replaceChildren(...this.lines.flatMap((line) => this.drawLine(line)));
    if (hadFocus) (focused.isConnected ? focused : this.body.querySelector(".marked .label"))?.focus({ preventScroll: true });
  }

  drawLine(line) {
    const { row, subject } = line, { label, sealed } = row.cells[subject.id], marked = line.name === this.marked;
    const title = this.rows.length > 1 && row.item ? `${subject.name} of ${row.item}` : subject.name;
    const shown = sealed ? SEALED : label === null ? "No label" : nameOf(row, subject, label);
    const expanded = Boolean(marked && this.picker);
    const properties = { className: label === null ? "label none" : "label", ariaLabel: `${title}: ${shown}`, ariaExpanded: String(expanded) };
    const suggested = this.suggestions(line)?.buttons(({ id, name, probability }) =>
      [element("span", {}, id === label ? `✓ ${name}` : name), probability && element("small", {}, probability)]) ?? [];
    const drawn = element("div", { className: marked ? "line marked" : "line", role: "group", ariaLabel: title },
      element("span", { className: "name", title: subject.prompt }, title),
      button(properties, () => this.toggle(line), keycap("/"), element("span", {}, shown)),
      element("div", { className: "suggested" }, ...suggested));
    return expanded ? [drawn, element("div", { className: "picker" }, this.caution(row.cells[subject.id]), this.picker.box)] : [drawn];
  }

  caution({ label, sealed }) {
    const words = [
      sealed && "Your label replaces the sealed one, which is not shown, and is sealed too.",
      (sealed || label !== null) && this.data.answer_shown && "A correction made beside the model’s answer never counts in a certificate’s favour.",
    ].filter(Boolean).join(" ");
    return words && element("small", {}, words);
  }
}
