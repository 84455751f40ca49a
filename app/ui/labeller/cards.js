// One record at a time. Each key saves one label and moves on.
class Cards extends Labeller {
  constructor(root, data, setStateValue) {
    super(root, data);
    // The first row is on screen. Those that have left it are kept by their number, for Undo to bring back.
    Object.assign(this, { deck: [], finished: new Map(), skipped: new Set(data.skipped) });
    this.sendSkipped = () => setStateValue("skipped", [...this.skipped]);
    this.skipButton = button({}, () => this.skip(), "Skip", keycap(`${MODIFIER}↵`));
    this.undoButton.after(this.skipButton);
    this.skipNote = element("p", { className: "skipped" });
    this.box.append(this.skipNote);
  }

  // The questions that a row still needs, less those that its other labels rule out.
  questions(row) {
    const { subjects, rules_out } = this.data;
    const ruledOut = subjects.flatMap(({ id }) => rules_out[id]?.[row.cells[id]?.label] ?? []);
    return subjects.filter(({ id }) => row.cells[id]?.ask && !ruledOut.includes(id));
  }

  question(row) {
    return this.questions(row)[0];
  }

  // The row on screen stays, whatever the server says, so that it cannot change between a look and a key.
  take(rows) {
    const waiting = rows.filter((row) => this.question(row) && !this.skipped.has(row.row));
    const unsaved = new Set(outbox.waiting.map(({ shows }) => shows.row));
    let kept = this.deck.filter((row, place) => (place === 0 || unsaved.has(row.row)) && this.question(row));
    if (this.awaited && this.awaited.number <= this.data.receipt) {
      kept = waiting.filter(({ row }) => row === this.awaited.shows.row);
      this.awaited = null;
    }
    this.deck = [...kept, ...waiting.filter(({ row }) => !kept.some((each) => each.row === row))];
    this.beyond = Math.max(this.data.count - rows.length, 0);
  }

  // Keys that run ahead of the rows are buffered, and played once those have come.
  get waitingForRows() {
    return !this.deck.length && this.beyond > 0;
  }

  choose(row, subject, member) {
    this.awaited = null;
    this.label(row, subject, member);
  }

  undone(action) {
    const row = this.show([...this.deck, ...this.finished.values()], action.shows);
    // After a reload the row is not here, and comes up once the server has sent it.
    this.awaited = row ? null : action;
    if (!row) return;
    if (this.skipped.delete(row.row)) this.sendSkipped();
    this.deck = [row, ...this.deck.filter((each) => each !== row)];
  }

  skip() {
    const row = this.deck.shift();
    if (!row) return;
    this.finished.set(row.row, row);
    this.skipped.add(row.row);
    this.sendSkipped();
    this.changed(`Skipped ${row.id}`);
  }

  bringBack() {
    const rows = [...this.skipped].flatMap((row) => this.finished.get(row) ?? []);
    this.deck = [...rows, ...this.deck];
    this.skipped.clear();
    this.sendSkipped();
    this.draw();
  }

  action(key, target) {
    const [row] = this.deck, subject = row && this.question(row);
    if (key === "mod+enter") return () => this.skip();
    if (!subject) return null;
    return (!this.picker.typed && this.suggestions.action(key)) || this.picker.action(key, target);
  }

  draw() {
    while (this.deck.length && !this.question(this.deck[0])) this.finished.set(this.deck[0].row, this.deck.shift());
    const [row] = this.deck, subject = row && this.question(row);
    this.drawBar();
    this.drawSkipped();
    this.skipButton.disabled = !row;
    this.count.textContent = `${counted(this.deck.length + this.beyond, this.data.noun)} in this queue`;
    // Left alone while it shows the same, so that it keeps what has been typed and how far it is scrolled.
    const showing = JSON.stringify(row ? [row, subject] : [this.beyond > 0, this.skipped.size > 0]);
    if (showing === this.showing) return;
    this.showing = showing;
    this.picker = null;
    if (!row) return this.body.replaceChildren(this.ending());
    if (this.record?.row !== row) this.record = Object.assign(this.recordPanel(row), { row });
    const panel = this.questionPanel(row, subject);
    if (this.record.isConnected) this.record.nextSibling.replaceWith(panel);
    else this.body.replaceChildren(element("div", { className: "card" }, this.record, panel));
    Object.assign(panel.parentNode.dataset, { record: row.id, subject: subject.name });
    if (!document.activeElement.matches(TAKES_KEYS)) this.picker.input?.focus({ preventScroll: true });
  }

  ending() {
    if (this.beyond) return element("p", { className: "ending" }, `Fetching more ${this.data.noun}s…`);
    if (this.skipped.size) return "";
    const words = `Every ${this.data.noun} in this queue has these labels. To correct one, choose “All records”.`;
    return element("p", { className: "ending done" }, words);
  }

  drawSkipped() {
    const size = this.skipped.size;
    if (this.skipNote.size === size) return;
    const why = this.data.how === "random" ? " A sample without its hard cases makes the model look better than it is." : "";
    const back = button({ className: "link" }, () => this.bringBack(), "Bring them back");
    Object.assign(this.skipNote, { size, hidden: !size }).replaceChildren(`${counted(size, this.data.noun)} skipped.${why} `, back);
  }

  recordPanel(row) {
    const fields = row.fields.flatMap(([name, text]) => [element("dt", {}, name), element("dd", {}, text)]);
    return element("section", { className: "record" }, element("small", {}, row.id), element("dl", { tabIndex: 0 }, ...fields));
  }

  questionPanel(row, subject) {
    const more = this.questions(row).length - 1;
    const choose = (option) => this.choose(row, subject, option.id);
    this.picker = pickerFor(optionsOf(row, subject), choose);
    this.suggestions = new Suggestions(row, subject, choose);
    const suggested = this.suggestions.buttons(({ name, meaning, probability, title }) => [
      element("div", {}, element("small", {}, probability ? `${title} · ${probability}` : title), element("b", {}, name)),
      element("span", {}, meaning)]);
    return element("section", { className: "question" },
      element("header", {}, element("h3", {}, subject.name), more > 0 && element("small", {}, `${more} more to ask`)),
      subject.prompt && element("p", { className: "prompt" }, subject.prompt),
      suggested.some(Boolean) && element("div", { className: "options answers" }, ...suggested),
      this.picker.box,
      this.given(row));
  }

  // The labels that this row has so far. They go last, so that the options stay where they are.
  given(row) {
    const chips = this.data.subjects.flatMap((subject) => {
      const { label = null, sealed } = row.cells[subject.id] ?? {};
      const name = sealed ? SEALED : label !== null && nameOf(row, subject, label);
      return name ? element("li", {}, `${subject.name}: `, element("b", {}, name)) : [];
    });
    return chips.length > 0 && element("ul", { className: "given", ariaLabel: "Labels so far" }, ...chips);
  }
}
