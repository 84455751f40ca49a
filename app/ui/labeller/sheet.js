// A page of rows in a table. Each cell is saved as it is set.
const STEPS = { arrowup: [-1, 0], arrowdown: [1, 0], arrowleft: [0, -1], arrowright: [0, 1] };

class Sheet extends Labeller {
  take(rows) {
    this.rows = rows;
  }

  undone({ shows }) {
    this.show(this.rows, shows);
  }

  // Arrows move between cells. Left to the browser, they would change the label that they pass over.
  action(key, target) {
    const place = target?.place;
    if (!place) return null;
    const [line, column] = place, step = STEPS[key];
    if (step) return () => this.selects[line + step[0]]?.[column + step[1]]?.focus();
    return ["delete", "backspace"].includes(key) ? () => this.set(place, null) : this.suggestions(place).action(key);
  }

  set([line, column], member) {
    const row = this.rows[line], subject = this.data.subjects[column], { label, sealed } = row.cells[subject.id];
    if (sealed || label !== member) this.label(row, subject, member);
  }

  draw() {
    const { subjects, count, noun, to_go } = this.data;
    this.drawBar();
    this.count.textContent = counted(count, noun) + (to_go ? " in this queue" : "");
    // Built again only for other rows or options, so that it keeps its focus and how far it is scrolled.
    const showing = JSON.stringify([subjects, this.rows.map(({ row, cells }) => [row, Object.values(cells).map(({ answers }) => answers)])]);
    if (showing !== this.showing) this.body.replaceChildren(this.rows.length ? this.table() : element("p", { className: "ending" }, this.data.if_empty));
    this.showing = showing;
    this.rows.forEach((row, line) => subjects.forEach((subject, column) => {
      const { label, sealed } = row.cells[subject.id], select = this.selects[line][column];
      const wanted = sealed ? 0 : 2 + optionsOf(row, subject).findIndex(({ id }) => id === label);
      // Only a change from elsewhere may move it, since its menu may be open.
      if (select.shown !== wanted) select.selectedIndex = select.shown = wanted;
    }));
  }

  table() {
    const { subjects, noun } = this.data;
    this.selects = this.rows.map((row, line) => subjects.map((subject, column) => this.select(row, subject, [line, column])));
    const head = ["Id", noun[0].toUpperCase() + noun.slice(1), ...subjects.map(({ name }) => name)].map((text) => element("th", { scope: "col" }, text));
    const lines = this.rows.map((row, line) => element("tr", {},
      element("th", { scope: "row" }, row.id),
      element("td", { className: "text" }, element("div", {}, row.fields.map(([, text]) => text).join(" · "))),
      ...subjects.map((subject, column) => element("td", {}, this.selects[line][column], this.answer(row, subject)))));
    return element("div", { className: "sheet" },
      element("table", { ariaLabel: "Records and their labels" }, element("thead", {}, element("tr", {}, ...head)), element("tbody", {}, ...lines)));
  }

  suggestions(place) {
    const [line, column] = place;
    return new Suggestions(this.rows[line], this.data.subjects[column], ({ id }) => this.set(place, id));
  }

  answer(row, subject) {
    const [{ id, probability } = {}] = row.cells[subject.id].answers ?? [];
    const words = `Answer: ${nameOf(row, subject, id)}${probability ? ` (${probability})` : ""}`;
    return id !== undefined && element("small", { title: subject.answered_by }, words);
  }

  // The first entry stands for a sealed label. It can be shown, but not chosen.
  select(row, subject, place) {
    const options = optionsOf(row, subject);
    const select = element("select", { ariaLabel: `${subject.name} of ${row.id}`, place },
      element("option", { hidden: true, disabled: true }, SEALED),
      element("option", { ariaLabel: "No label" }),
      ...options.map(({ name, meaning }) => element("option", { title: meaning }, name)));
    select.onchange = () => this.set(place, options[select.selectedIndex - 2]?.id ?? null);
    return select;
  }
}
