// Draws the sliders and counts. A drag looks its counts up in the slider's curve; a release tells Python.

const boards = new WeakMap();
const sum = (values) => values.reduce((total, value) => total + value, 0);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function dot(outcome) {
  const made = element("i", { className: "dot" });
  made.style.background = outcome.colour;
  return made;
}

function headline(automated, scored, wrong, noun) {
  if (!automated) return `No ${noun} is automated.`;
  if (!scored) return `No automated ${noun} can be checked: the labels are missing or sealed.`;
  const among = `${scored === automated ? "automated" : "checked"} ${noun}s`;
  const said = `${number(wrong)} of ${number(scored)} ${among} ${wrong === 1 ? "is" : "are"} wrong (${percent(wrong / scored)}).`;
  const rest = automated - scored;
  return rest ? `${said} ${number(rest)} automated ${rest === 1 ? "is" : "are"} not checked.` : said;
}

class Board {
  constructor(root, data) {
    this.sliders = data.sliders.map((slider, position) => this.slider(slider, position));
    this.tiles = data.outcomes.map((outcome) => {
      const [count, share] = [element("b"), element("small")];
      const tile = element("div", { className: "tile" }, element("span", {}, dot(outcome), outcome.name), count, share);
      tile.dataset.outcome = outcome.name;
      const segment = element("i");
      segment.style.background = outcome.colour;
      return { tile, count, share, segment };
    });
    this.rows = data.rules.slice(0, -2).map((rule, position) => {
      const outcome = data.outcomes[rule.outcome];
      const [count, wrong] = [element("td"), element("td", { className: "wrong" })];
      const title = rule.name === "default" ? rule.words : `${position + 1}. ${rule.words}`;
      const words = element("td", {}, rule.more ? element("details", {}, element("summary", {}, title), rule.more) : title);
      return { row: element("tr", {}, words, element("td", {}, dot(outcome), outcome.name), count, wrong), count, wrong };
    });
    this.headline = element("p", { className: "headline", role: "status" });
    const heads = ["Rule", "Outcome", "Records", "Wrong"].map((name) => element("th", { scope: "col" }, name));
    const none = this.sliders.length ? [] : [element("p", {}, "No rule of this decision has a threshold.")];
    root.querySelector(".board")?.remove();
    root.append(
      element("div", { className: "board" },
        element("div", { className: "sliders" }, ...this.sliders.map((slider) => slider.box), ...none),
        element("div", {},
          this.headline,
          element("div", { className: "split" }, ...this.tiles.map((tile) => tile.segment)),
          element("div", { className: "tiles" }, ...this.tiles.map((tile) => tile.tile)),
          element("table", {}, element("tr", {}, ...heads), ...this.rows.map((row) => row.row)))));
  }

  slider({ id, name, grid, step }, position) {
    const range = element("input", { type: "range", min: grid[0], max: grid.at(-1), step, ariaLabel: name });
    const exact = element("input", { type: "number", step: "any", ariaLabel: `${name}, exact value` });
    const error = element("small", { className: "wrong", role: "alert" });
    const state = { range, exact, error, unsent: null, typing: false };
    state.send = () => {
      clearTimeout(state.timer);
      if (state.unsent !== null) this.send({ id, value: state.unsent });
      state.unsent = null;
    };
    const release = (value) => {
      this.dragged = null;
      error.textContent = "";
      state.unsent = value;
      // Arrow keys release on every step; one request for the lot is enough.
      clearTimeout(state.timer);
      if (this.keyed) state.timer = setTimeout(state.send, 250);
      else state.send();
    };
    range.addEventListener("keydown", () => (this.keyed = true));
    range.addEventListener("pointerdown", () => (this.keyed = false));
    range.oninput = () => {
      this.dragged = name;
      exact.value = range.value;
      this.show(this.data.sliders[position].counts[Math.round((range.valueAsNumber - grid[0]) / step)]);
    };
    range.onchange = () => release(range.valueAsNumber);
    // A drag that ends where it began fires no change.
    range.addEventListener("pointerup", () => setTimeout(() => this.dragged && release(range.valueAsNumber)));
    exact.oninput = () => (state.typing = true);
    exact.addEventListener("blur", () => (state.typing = !Number.isFinite(exact.valueAsNumber)));
    exact.onchange = () => {
      if (!Number.isFinite(exact.valueAsNumber)) {
        error.textContent = "A threshold needs a number. The last one is kept.";
        return;
      }
      state.typing = this.keyed = false;
      range.value = exact.value;
      release(exact.valueAsNumber);
    };
    const box = element("div", { className: "slider" }, element("span", {}, name), exact, range, error);
    return Object.assign(state, { box });
  }

  update(data, send) {
    Object.assign(this, { data, send });
    const waiting = window.frame?.waiting(data.queue) ?? [];
    data.sliders.forEach(({ id, name, value, refusal }, position) => {
      const { range, exact, error, unsent, typing } = this.sliders[position];
      if (typing || unsent !== null || name === this.dragged || waiting.some((event) => event.id === id)) return;
      range.value = value;
      if (exact.valueAsNumber !== value) exact.value = value;
      error.textContent = refusal;
    });
    if (!this.dragged && !waiting.length && this.sliders.every(({ unsent }) => unsent === null)) this.show(data.counts);
  }

  // A row per rule: records not checked, automated and right, automated and wrong.
  show(counts) {
    const { outcomes, rules } = this.data;
    const totals = outcomes.map((_, at) => sum(counts.filter((_, rule) => rules[rule].outcome === at).map(sum)));
    const all = sum(totals);
    this.tiles.forEach(({ tile, count, share, segment }, at) => {
      tile.hidden = outcomes[at].optional && !totals[at];
      count.textContent = number(totals[at]);
      share.textContent = percent(totals[at] / all);
      segment.style.flexGrow = totals[at];
    });
    this.rows.forEach(({ count, wrong }, rule) => {
      count.textContent = number(sum(counts[rule]));
      wrong.textContent = counts[rule][2] ? number(counts[rule][2]) : "";
    });
    const wrong = sum(counts.map((row) => row[2]));
    const automated = sum(totals.filter((_, at) => outcomes[at].automatic));
    this.headline.textContent = headline(automated, wrong + sum(counts.map((row) => row[1])), wrong, this.data.noun);
  }
}

export default function ({ data, parentElement, setStateValue }) {
  const shape = JSON.stringify([data.outcomes, data.rules, data.sliders.map(({ id, name, grid }) => [id, name, grid])]);
  if (boards.get(parentElement)?.shape !== shape) {
    boards.set(parentElement, Object.assign(new Board(parentElement, data), { shape }));
  }
  // Native controls need telling that the theme is dark, which only its light text reveals.
  const board = parentElement.querySelector(".board");
  board.classList.toggle("dark", getComputedStyle(board).color.match(/\d+/)[0] > 128);
  boards.get(parentElement).update(data, (event) => window.frame.send(data.queue.name, event, setStateValue));
  return () => {
    boards.get(parentElement).sliders.forEach((slider) => slider.send());
    window.frame?.takeOver();
  };
}
