// Keeps the keyboard's place across redraws, and holds what is typed ahead for a field that is not there yet.

const CONTROLS = ':is(a[href], button, input, textarea, summary):not(:disabled, [tabindex="-1"])';
const MAIN = '[data-testid="stMain"]';
const MARKED = '[class*="st-key-typeahead-"]';
const BOXES = "input, textarea";
const controls = () => [...document.querySelectorAll(`${MAIN} ${CONTROLS}`)].filter((each) => each.checkVisibility());

// A widget that is new to the page takes a moment to load, to be placed and to get its text.
function keepTrying(attempt, giveUp = () => {}, left = 200) {
  if (attempt()) return;
  if (left) setTimeout(keepTrying, 25, attempt, giveUp, left - 1);
  else giveUp();
}

// Streamlit puts a popover at the end of the document, and leaves the focus on its button.
function enter(popover) {
  popover.tabIndex = -1;
  if (document.activeElement.matches("body, [aria-expanded]:not(input)")) popover.focus({ preventScroll: true });
  return !popover.isConnected || popover.contains(document.activeElement);
}

// Keys that were typed for a field before it was drawn. On a button, a space or Enter would press it again.
class TypeAhead {
  keys = [];
  holding = false;

  constructor() {
    addEventListener("keydown", (event) => this.hold(event), true);
    // On the document, so that the second half of a double click, which frame.js drops, never gets here.
    document.addEventListener("mousedown", ({ target }) => {
      if (!target.closest('[role="menuitem"]')) this.holding = false;
    }, true);
    addEventListener("paste", (event) => {
      if (!this.holding) return;
      event.preventDefault();
      this.keys.push({ text: event.clipboardData.getData("text") });
    }, true);
  }

  start() {
    Object.assign(this, { holding: true, keys: [] });
    // The click may find its button replaced, and then no field ever comes.
    clearTimeout(this.timer);
    const idle = () => document.querySelector('[data-test-script-state="notRunning"]');
    const check = () => (idle() ? this.drop() : (this.timer = setTimeout(check, 5000)));
    this.timer = setTimeout(check, 5000);
  }

  hold(event) {
    const { key, shiftKey } = event, printable = [...key].length === 1;
    if (!this.holding || !event.isTrusted || event.metaKey || (event.ctrlKey && !event.altKey)) return;
    if (key === "Escape") return this.drop();
    if (!printable && !["Tab", "Enter", "Backspace"].includes(key)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    this.keys.push(printable ? { text: key } : { key, shiftKey });
  }

  drop() {
    Object.assign(this, { holding: false, keys: [] });
  }

  // Types the keys from the focused box onwards. They press no button.
  replay() {
    const { keys } = this;
    this.drop();
    for (const { text, key, shiftKey } of keys) {
      const active = document.activeElement;
      if (key === "Tab") {
        const next = controls()[controls().indexOf(active) + (shiftKey ? -1 : 1)];
        next?.focus();
        if (next?.matches("input")) next.select();
      } else if (!active.closest("text-box")) continue;
      else if (key === "Backspace") document.execCommand("delete");
      else if (key === "Enter" && active.matches("input")) active.dispatchEvent(new KeyboardEvent("keydown", { key }));
      else document.execCommand("insertText", false, text ?? "\n");
    }
  }
}

// The control that takes the place of one that a redraw replaced. Typing never passes to a different field.
function successor({ target, index, name }) {
  if (name) return [...document.querySelectorAll("text-box")].find((box) => box.dataset.name === name)?.input;
  const found = controls()[index] ?? controls().at(-1);
  const typedIn = target.matches(BOXES) || found?.matches(BOXES);
  return typedIn && found?.ariaLabel !== target.ariaLabel ? null : found;
}

function watch() {
  const state = { typeAhead: new TypeAhead() };
  addEventListener("pointerdown", () => (state.last = null), true);
  addEventListener("focusin", ({ target }) => {
    if (!target.closest(MAIN)) return;
    const name = target.closest("text-box")?.dataset.name;
    state.last = { target, name, index: controls().indexOf(target), page: location.pathname };
  });
  document.addEventListener("click", ({ target }) => {
    if (target.closest("button:not([aria-haspopup])")?.closest(MARKED)) state.typeAhead.start();
  }, true);
  for (const type of ["pointerdown", "keydown"]) {
    document.addEventListener(type, ({ target, key }) => {
      if (target.closest?.("[aria-haspopup]")) state.inMarkedMenu = Boolean(target.closest(MARKED));
      const chosen = target.closest?.('[role="menuitem"]') && (key === undefined || key === "Enter" || key === " ");
      if (chosen && state.inMarkedMenu) state.typeAhead.start();
    }, true);
  }
  new MutationObserver(() => {
    const popover = document.querySelector('[data-testid="stPopoverBody"]');
    if (popover && popover !== state.popover) keepTrying(() => enter(popover));
    state.popover = popover;
    if (!popover) restore(state);
  }).observe(document.body, { childList: true, subtree: true });
  return state;
}

// A control that an edit replaces, or a menu that closes, would leave the focus at the top of the document.
function restore(state) {
  const { last, typeAhead } = state;
  if (!(last?.index >= 0) || last.page !== location.pathname || document.activeElement !== document.body) return;
  if (last.target.isConnected && !last.target.matches("button[aria-haspopup]")) return;
  state.successor = last.target.isConnected ? last.target : successor(last);
  state.successor?.focus({ preventScroll: true });
  if (!last.name) return;
  // A text box that was moved is drawn again a moment later.
  if (state.successor) {
    state.successor.setSelectionRange(last.target.selectionStart, last.target.selectionEnd);
    typeAhead.replay();
  } else if (!last.awaited) {
    last.awaited = true;
    typeAhead.start();
    setTimeout(() => state.last === last && typeAhead.drop(), 2000);
  }
}

export default function ({ data: { selector, request } }) {
  const state = (window.focusState ??= watch()), { typeAhead } = state;
  if (!request || state.request === request) return;
  state.request = request;
  if (!selector) return typeAhead.drop();
  keepTrying(() => {
    const active = document.activeElement, wanted = document.querySelector(selector);
    const movedOn = !typeAhead.holding && active.matches(BOXES) && active !== state.successor;
    if (state.request !== request || (movedOn && !typeAhead.keys.length)) return true;
    if (!wanted) return false;
    wanted.focus();
    if (wanted.matches("input")) wanted.select();
    typeAhead.replay();
    if (movedOn) active.focus();
    return true;
  }, () => typeAhead.drop());
}
