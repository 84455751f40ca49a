const CONTROLS = ':is(a[href], button, input, textarea, summary):not(:disabled, [tabindex="-1"])';
const MAIN = '[data-testid="stMain"]';
const controls = () => [...document.querySelectorAll(`${MAIN} ${CONTROLS}`)].filter((each) => each.checkVisibility());

// A widget that is new to the page takes a moment to load, to be placed and to get its text.
function keepTrying(attempt, left = 50) {
  if (!attempt() && left) setTimeout(keepTrying, 100, attempt, left - 1);
}

// Streamlit puts a popover at the end of the document, and leaves the focus on its button.
function enter(popover) {
  popover.tabIndex = -1;
  if (document.activeElement.matches("body, [aria-expanded]:not(input)")) popover.focus({ preventScroll: true });
  return !popover.isConnected || popover.contains(document.activeElement);
}

function watch() {
  const seen = {};
  addEventListener("pointerdown", () => (seen.last = null), true);
  addEventListener("focusin", ({ target }) => {
    if (target.closest(MAIN)) seen.last = { target, index: controls().indexOf(target), page: location.pathname };
  });
  new MutationObserver(() => {
    const popover = document.querySelector('[data-testid="stPopoverBody"]');
    if (popover && popover !== seen.popover) keepTrying(() => enter(popover));
    seen.popover = popover;
    if (popover) return;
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
  keepTrying(() => {
    const active = document.activeElement, wanted = document.querySelector(selector);
    if (active.matches("input, textarea") && active !== seen.heir) return true; // the user has moved on
    if (!wanted || wanted.matches('input[value=""]')) return false;
    wanted.focus();
    if (wanted.matches("input")) wanted.select();
    return true;
  });
}
