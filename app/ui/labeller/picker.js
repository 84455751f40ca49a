// Choosing one option of a question. `action` gives what a key would do, or nothing if the key is not the picker's.

const described = ({ name, meaning }) => [element("b", {}, name), element("span", {}, meaning)];
const pickerFor = (options, choose) => new (options[0].key ? OptionKeys : OptionSearch)(options, choose);

// The model's answer and its runner-up. Their keys are neither letters nor digits, which a search needs.
class Suggestions {
  static KEYS = ["=", "-"];

  constructor(row, subject, choose) {
    const options = optionsOf(row, subject);
    this.choose = choose;
    this.answers = (row.cells[subject.id].answers ?? []).map(({ id, probability, title }, place) => {
      const option = options.find((each) => each.id === id);
      return option && { ...option, probability, title: title ?? [subject.answered_by, "Runner-up"][place] };
    });
  }

  buttons(contents) {
    return this.answers.map((answer, place) => answer && button(
      { ariaKeyShortcuts: Suggestions.KEYS[place], title: `${answer.title}: ${answer.name}. ${answer.meaning}` },
      () => this.choose(answer), keycap(Suggestions.KEYS[place]), ...contents(answer)));
  }

  action(key) {
    const answer = this.answers[Suggestions.KEYS.indexOf(key === "+" ? "=" : key)];
    return answer && (() => this.choose(answer));
  }
}

// For up to ten options: each has a key.
class OptionKeys {
  constructor(options, choose) {
    Object.assign(this, { options, choose });
    this.box = element("div", { className: "options" }, ...options.map((option) =>
      button({ ariaKeyShortcuts: option.key }, () => choose(option), keycap(option.key.toUpperCase()), ...described(option))));
  }

  action(key) {
    const option = this.options.find((each) => each.key === key);
    return option && (() => this.choose(option));
  }
}

const loose = (text) => text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").toLowerCase().replace(/[\s_-]+/g, " ").trim();

// How well typed text fits an option: the lower the better, and -1 for not at all.
function fit(typed, { name, meaning }) {
  const own = loose(name), words = own.split(" "), parts = typed.split(" ");
  return [
    own === typed,
    own.startsWith(typed),
    parts.every((part) => words.some((word) => word.startsWith(part))),
    words.map(([initial]) => initial).join("").startsWith(typed),
    parts.every((part) => own.replaceAll(" ", "").includes(part)),
    parts.every((part) => `${own} ${loose(meaning)}`.includes(part)),
  ].indexOf(true);
}

// For more options: type part of a name, its initials or words of its docstring, then Enter or a match's digit.
class OptionSearch {
  constructor(options, choose) {
    Object.assign(this, { options, choose, numbered: !options.some(({ name }) => /\d/.test(name)) });
    this.list = element("div", { id: "matches", className: "options matches", role: "listbox", ariaLabel: "Options" });
    const placeholder = `Type part of a name or its initials, then Enter${this.numbered ? " or a digit" : ""}`;
    this.input = element("input", { role: "combobox", ariaLabel: "Label", ariaExpanded: "true", placeholder, spellcheck: false });
    this.input.setAttribute("aria-controls", "matches");
    this.input.oninput = () => this.filter();
    this.box = element("div", {}, this.input, this.list);
    this.filter();
  }

  get typed() {
    return loose(this.input.value);
  }

  filter() {
    const { typed } = this;
    const fits = this.options.map((option) => [typed ? fit(typed, option) : 0, option]);
    this.matches = fits.filter(([rank]) => rank >= 0).sort(([a], [b]) => a - b).map(([, option]) => option);
    this.list.replaceChildren(...this.matches.map((option, place) => button(
      { id: `match-${place}`, role: "option", tabIndex: -1, title: option.meaning }, () => this.choose(option),
      typed && this.numbered && place < 9 ? keycap(String(place + 1)) : element("i"), ...described(option))));
    if (!this.matches.length) this.list.append(element("small", {}, "No option matches."));
    // With nothing typed, a second Enter must not label the next record with the first option.
    this.mark(typed ? 0 : -1);
  }

  mark(place) {
    this.marked = Math.min(place, this.matches.length - 1);
    [...this.list.children].forEach((line, each) => (line.ariaSelected = String(each === this.marked)));
    this.input.setAttribute("aria-activedescendant", `match-${this.marked}`);
    this.list.children[this.marked]?.scrollIntoView({ block: "nearest" });
  }

  // A key without a target was buffered, so the browser will not put it in the box.
  action(key, target) {
    const match = this.numbered && this.typed && /^[1-9]$/.test(key) && this.matches[key - 1];
    if (match) return () => this.choose(match);
    if (!target && (key.length === 1 || key === "backspace")) return () => this.type(key);
    if (target && target !== this.input) {
      if (key.length === 1 && key !== " ") this.input.focus(); // the letter then goes into it
      return null;
    }
    if (key === "arrowdown") return () => this.mark(this.marked + 1);
    if (key === "arrowup") return () => this.mark(Math.max(this.marked - 1, 0));
    return key === "enter" && this.marked >= 0 && (() => this.choose(this.matches[this.marked]));
  }

  type(key) {
    this.input.value = key === "backspace" ? this.input.value.slice(0, -1) : this.input.value + key;
    this.filter();
  }
}
