const CONTROLS = ':is(a[href], button, input, textarea, summary):not(:disabled, [tabindex="-1"])';
const MAIN = '[data-testid="stMain"]';
const controls = () => [...document.querySelectorAll(`${MAIN} ${CONTROLS}`)].filter((each) => each.checkVisibility());

function watch() {
  const seen = {};
  addEventListener("pointerdown", () => (seen.last = null), true);
  addEventListener("focusin", ({ target }) => {
    if (target.closest(MAIN)) seen.last = { target, index: controls().indexOf(target), page: location.pathname };
  });
  new MutationObserver(() => {
    // Streamlit puts a popover at the end of the document, and leaves the focus on its button.
    const popover = document.querySelector('[data-testid="stPopoverBody"]');
    if (popover && popover !== seen.popover && popover.querySelector(CONTROLS) && popover.checkVisibility()) {
      seen.popover = Object.assign(popover, { tabIndex: -1 });
      if (!popover.contains(document.activeElement)) popover.focus({ preventScroll: true });
    }
    // A control that an edit replaces, or a menu that closes, would leave the focus at the top of the document.
    const { target, index, page } = seen.last ?? {};
    if (!(index >= 0) || page !== location.pathname || document.activeElement !== document.body) return;
    if (!target.isConnected || target.matches("button[aria-haspopup]")) {
      seen.heir = target.isConnected ? target : (controls()[index] ?? controls().at(-1));
      seen.heir?.focus({ preventScroll: true });
    }
  }).observe(document.body, { childList: true, subtree: true });
  return seen;
}

export default function ({ data: { selector, request } }) {
  const seen = (window.focusSeen ??= watch());
  if (!request || seen.request === request) return;
  seen.request = request;
  // A kind of widget that is new to the page takes a moment to load, and a new box to get its text.
  (function attempt(left) {
    const active = document.activeElement, wanted = document.querySelector(selector);
    if (active.matches("input, textarea") && active !== seen.heir) return; // the user has moved on
    if (!wanted || wanted.matches('input[value=""]')) return left && setTimeout(attempt, 100, left - 1);
    wanted.focus();
    if (wanted.matches("input")) wanted.select();
  })(30);
}
