// The <text-box> element of ui/textbox.py: plain text, a choice that takes new text, or a list of those.

const PAUSE = 700;
const MAX_SUGGESTIONS = 100;
const equal = (one, other) => JSON.stringify(one) === JSON.stringify(other);
let serial = 0;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// `value` is what Python has, or will have once the queue is handled. `data-unsent` marks typing beyond that.
class TextBox extends HTMLElement {
  update(data) {
    const restarted = this.data && this.data.queue.session !== data.queue.session;
    this.data = data;
    if (!this.input) this.build();
    this.dataset.name = data.queue.name;
    this.caption.hidden = !data.labelled;
    this.caption.firstChild.textContent = this.input.ariaLabel = data.label;
    Object.assign(this.caption.lastChild, { hidden: !data.help, title: data.help });
    Object.assign(this.input, { ariaDescription: data.help || null, disabled: data.disabled });

    // A restarted server never got what was on its way to the last one.
    if (restarted && this.unconfirmed) return setTimeout(() => this.send(this.value, this.unconfirmed.over));
    const waiting = window.frame?.waiting(data.queue) ?? [];
    this.unconfirmed = waiting[0];
    if (this.dataset.unsent && !this.several) return;
    this.value = waiting.length ? waiting.at(-1).value : data.value;
    this.show();
  }

  build() {
    const { multiline, suggestions, value } = this.data;
    this.several = Array.isArray(value);
    this.input = element(multiline ? "textarea" : "input", { autocomplete: "off", spellcheck: multiline });
    this.caption = element("div", { className: "caption" }, element("span"), element("i", { ariaHidden: "true" }, "?"));
    this.chips = element("span", { className: "chips" });
    const field = element("div", { className: "field" }, this.chips, this.input);
    this.append(this.caption, field);
    this.caption.onclick = field.onclick = ({ target }) => target.matches("button") || this.input.focus();
    this.input.onblur = () => {
      this.commit();
      this.suggest(false);
    };
    this.input.onkeydown = (event) => event.isComposing || this.press(event);
    this.input.addEventListener("compositionend", () => this.typed());
    this.input.oninput = (event) => this.typed(event.isComposing);
    if (!suggestions) return;
    this.list = element("ul", { role: "listbox", id: `suggestions-${++serial}`, hidden: true, tabIndex: -1 });
    this.list.onmousedown = (event) => event.preventDefault(); // the focus stays in the box
    this.list.onclick = ({ target }) => target.role === "option" && this.pick(target.textContent);
    Object.assign(this.input, { role: "combobox", ariaExpanded: "false", ariaAutoComplete: "list" });
    this.input.setAttribute("aria-controls", this.list.id);
    this.input.onfocus = () => this.input.select();
    this.input.onclick = () => this.suggest(true);
    this.append(this.list);
  }

  disconnectedCallback() {
    if (this.input) this.commit();
  }

  show() {
    this.input.placeholder = this.several && this.value.length ? "" : this.data.placeholder;
    if (!this.several) {
      // A box reads a line break its own way, and setting the same text again would move the cursor.
      if (this.input.value !== this.value.replace(/\r\n?/g, "\n")) this.input.value = this.value;
    } else if (!equal(this.value, this.drawnChips)) {
      this.drawnChips = this.value;
      this.chips.replaceChildren(...this.value.map((text) => this.chip(text)));
    }
  }

  chip(text) {
    const remove = element("button", { type: "button", tabIndex: -1, ariaLabel: `Remove ${text}` }, "×");
    remove.onclick = ({ detail }) => detail < 2 && this.change(this.value.filter((each) => each !== text));
    return element("span", { className: "chip" }, text, remove);
  }

  typed(composing = false) {
    clearTimeout(this.timer);
    this.dataset.unsent = this.list || composing ? "when finished" : "soon";
    if (this.list) this.suggest(true);
    else if (!composing) this.timer = setTimeout(() => this.commit(), PAUSE);
  }

  press(event) {
    const { key } = event, marked = this.list?.querySelector('[aria-selected="true"]');
    if (key === "Enter" && (!this.data.multiline || event.ctrlKey || event.metaKey)) {
      if (marked) this.pick(marked.textContent);
      else this.commit();
      this.suggest(false);
    } else if (key === "Tab" && marked) {
      this.pick(marked.textContent);
    } else if (key === "Backspace" && this.several && !this.input.value && !event.repeat) {
      this.change(this.value.slice(0, -1));
    } else if (key === "Escape" && this.list) {
      this.clearTyping();
      this.show();
      this.suggest(false);
    } else if ((key === "ArrowDown" || key === "ArrowUp") && this.list) {
      event.preventDefault();
      if (this.list.hidden) this.suggest(true);
      const next = key === "ArrowDown" ? marked?.nextSibling ?? this.list.firstChild : marked?.previousSibling ?? this.list.lastChild;
      if (marked) marked.ariaSelected = "false";
      if (!next) return;
      next.ariaSelected = "true";
      next.scrollIntoView({ block: "nearest" });
      this.input.setAttribute("aria-activedescendant", next.id);
    }
  }

  suggest(open) {
    if (!this.list) return;
    const typed = this.dataset.unsent ? this.input.value.trim() : "";
    const offered = this.data.suggestions.filter((text) => !(this.several && this.value.includes(text)));
    const texts = offered.filter((text) => text.toLowerCase().includes(typed.toLowerCase())).slice(0, MAX_SUGGESTIONS);
    if (typed && !texts.includes(typed)) texts.push(typed);
    const options = (open ? texts : []).map((text, position) => {
      const className = offered.includes(text) ? "" : "new";
      return element("li", { role: "option", id: `${this.list.id}-${position}`, className, ariaLabel: text }, text);
    });
    this.list.replaceChildren(...options);
    this.list.hidden = !options.length;
    this.input.ariaExpanded = String(!this.list.hidden);
    this.input.removeAttribute("aria-activedescendant");
  }

  pick(text) {
    this.input.value = text;
    this.dataset.unsent = "when finished";
    this.commit();
    this.suggest(false);
  }

  commit() {
    if (!this.dataset.unsent) return;
    const text = this.list ? this.input.value.trim() : this.input.value;
    this.clearTyping();
    if (this.list && !text) this.show();
    else this.change(this.several ? [...new Set([...this.value, text])] : text);
    if (!this.unconfirmed) this.update(this.data); // typing may have held a newer value back
  }

  clearTyping() {
    clearTimeout(this.timer);
    delete this.dataset.unsent;
    if (this.several) this.input.value = "";
  }

  change(value) {
    if (!equal(value, this.value)) this.send(value, this.value);
    this.show();
  }

  send(value, over) {
    this.value = value;
    this.unconfirmed ??= { over };
    window.frame.send(this.data.queue.name, { value, over });
  }
}

export default function () {
  if (!customElements.get("text-box")) customElements.define("text-box", TextBox);
}
