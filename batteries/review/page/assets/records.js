// The list of records, a page at a time. Opening one shows its answers, and takes a comment.

const PAGE = 15;

function asText(value) {
  if (typeof value === "string") return value;
  const entries = Array.isArray(value) || value === null || typeof value !== "object" ? null : Object.entries(value);
  if (!entries) return JSON.stringify(value);
  return entries.map(([name, part]) => (entries.length > 1 ? `${name}: ` : "") + asText(part)).join("\n");
}

class RecordList {
  constructor(experiment, noun, columns, comments, commented) {
    Object.assign(this, { experiment, noun, columns, comments, commented, start: 0, opened: null });
    this.details = new Map(experiment.details.map((detail) => [detail.row, detail]));
    this.hasText = experiment.details.some((detail) => detail.state !== null);
    const turn = (to) => {
      if (to < 0 || (to && to >= this.total)) return;
      this.start = to;
      this.draw();
    };
    byId("filter").onchange = () => {
      this.chosen = true;
      turn(0);
    };
    byId("previous").onclick = () => turn(this.start - PAGE);
    byId("next").onclick = () => turn(this.start + PAGE);
  }

  show(decision, routed, proposed, moved) {
    Object.assign(this, { decision, routed, start: 0 });
    const name = (code) => decision.outcomes.at(code).name;
    const differs = (label, was) => ({ label, was, keeps: (row) => was(row) !== name(routed.outcome[row]) });
    const { before } = decision;
    this.filters = {
      ...(moved && { moved: differs("that your values change", (row) => name(proposed.outcome[row])) }),
      ...(before && {
        changed: differs("that the proposal changes", (row) => before.names.at(this.columns[before.outcome][row])),
      }),
      wrong: { label: "automated and wrong", keeps: (row) => routed.wrong[row] },
      automated: { label: "automated", keeps: (row) => decision.outcomes.at(routed.outcome[row]).automatic },
      commented: { label: "that you commented on", keeps: (row) => this.comments.has(row) },
      all: { label: "in all", keeps: () => true },
    };
    const select = byId("filter");
    const worthShowing = ([key, { keeps }]) => key === "moved" || routed.outcome.some((_, row) => keeps(row));
    const kept = this.chosen && select.value in this.filters ? select.value : Object.entries(this.filters).find(worthShowing)[0];
    select.replaceChildren(...Object.entries(this.filters).map(([key, { label }]) => new Option(`${this.noun}s ${label}`, key)));
    select.value = kept;
    this.draw();
  }

  draw() {
    const { label, keeps, was } = this.filters[byId("filter").value];
    // Wrong records come first, and among equals those that carry details.
    const ranks = [[], [], [], []];
    for (let row = 0; row < this.experiment.size; row++) {
      if (keeps(row)) ranks[2 * !this.routed.wrong[row] + !this.details.has(row)].push(row);
    }
    const rows = [].concat(...ranks);
    const page = rows.slice(this.start, this.start + PAGE);
    const range = rows.length > PAGE ? ` Showing ${number(this.start + 1)} to ${number(this.start + page.length)}.` : "";
    const hint = `${this.hasText ? "" : " Their text was left out of this file."} Open one to see its answers or to comment.`;
    byId("listed").textContent = `${counted(rows.length, this.noun)} ${label}.${range}${rows.length ? hint : ""}`;
    const names = [capitalized(this.noun), ...(this.hasText ? ["Text"] : []), ...(was ? ["Was"] : []), "Outcome", "Why", "Check"];
    const lines = page.flatMap((row) => [this.line(row, was), ...(row === this.opened ? [this.panel(row, names.length)] : [])]);
    byId("rows").replaceChildren(...(page.length ? [heads(...names), ...lines] : []));
    this.total = rows.length;
    // A disabled button would drop the keyboard's place.
    byId("previous").ariaDisabled = !this.start;
    byId("next").ariaDisabled = this.start + PAGE >= rows.length;
    byId("next").parentElement.hidden = rows.length <= PAGE;
  }

  name(row) {
    return this.details.get(row)?.id ?? `R${String(row + 1).padStart(String(this.experiment.size).length, "0")}`;
  }

  line(row, was) {
    const { decision, routed } = this;
    const [outcome, rule] = [decision.outcomes.at(routed.outcome[row]), decision.rules[routed.rule[row]]];
    const right = decision.outcomes.at(this.columns[decision.right][row]);
    let check = right === outcome ? "right" : `could have been ${right.name}`;
    if (routed.wrong[row]) check = right === outcome ? "wrong: right outcome, but it acts on a wrong answer" : `wrong: should be ${right.name}`;
    if (!this.columns[decision.scorable][row]) check = "not checked";
    const opener = element("button", { type: "button", id: `row-${row}`, ariaExpanded: row === this.opened }, this.name(row));
    opener.onclick = () => {
      this.opened = row === this.opened ? null : row;
      this.draw();
      byId(opener.id)?.focus();
    };
    const text = asText(this.details.get(row)?.state ?? "(its text was left out)");
    const labelled = (label, cell) => {
      cell.dataset.label = label; // a narrow screen has no room for the headings
      return cell;
    };
    return element("tr", {},
      element("td", {}, opener, this.comments.has(row) ? " ✎" : ""),
      ...(this.hasText ? [element("td", { className: "text wide" }, text.length > 140 ? `${text.slice(0, 139)}…` : text)] : []),
      ...(was ? [labelled("Was", element("td", {}, was(row)))] : []),
      element("td", { className: "outcome" }, dot(outcome.colour), outcome.name),
      labelled("Why", element("td", { className: "wide" }, rule ? rule.reason || rule.words || "no other rule fits" : "")),
      element("td", { className: routed.wrong[row] ? "wrong" : "" }, rule ? check : ""));
  }

  panel(row, colSpan) {
    const { state, meta } = this.details.get(row) ?? {};
    const table = element("table", {}, heads("Question", "The model's answer", "Known to be right"));
    Promise.all(this.experiment.battery.questions.map((question) => this.answer(question, row))).then((rows) =>
      table.append(...rows));
    const comment = element("textarea", { rows: 2, maxLength: 20000, value: this.comments.get(row) ?? "" });
    comment.oninput = () => {
      if (comment.value.trim()) this.comments.set(row, comment.value);
      else this.comments.delete(row);
      this.commented();
    };
    const columns = Object.entries(meta ?? {}).map(([name, value]) => `${name}: ${asText(value)}`);
    const cell = element("td", { colSpan, className: "wide" },
      ...(state ? [element("p", {}, asText(state))] : []),
      ...(columns.length ? [element("p", { className: "aside" }, columns.join(" · "))] : []),
      table,
      element("label", {}, `Comment on this ${this.noun}`, comment));
    return element("tr", { className: "open" }, cell);
  }

  async answer(question, row) {
    const { answers, labels, size } = this.experiment;
    const [numbers, known] = await (question.unpacked ??= Promise.all([answers, labels].map((of) => unpack(of[question.id]))));
    const [value, confidence] = [numbers[row], numbers[size + row]];
    const names = question.options?.map((option) => option.name) ?? ["no", "yes"];
    // A Score's rung rounds a half to the even neighbour, as Python does.
    const picked = question.options && value % 2 === 0.5 ? Math.floor(value) : Math.round(value);
    const short = (exact) => Number(exact.toPrecision(6));
    const sure = question.options ? `confidence ${short(confidence)}` : `probability of yes ${short(value)}`;
    const said = Number.isNaN(value) ? ["none"] : [names[picked], element("small", {}, ` (${sure})`)];
    return element("tr", {},
      element("td", {}, question.key),
      element("td", { className: known[row] >= 0 && known[row] !== picked ? "wrong" : "" }, ...said),
      element("td", {}, names[known[row]] ?? "–"));
  }
}
