// A text area reports only on blur or Ctrl+Enter. Pressing that after a pause lets preview and advice follow the typing.
if (!window.savesWhileTyping) {
  window.savesWhileTyping = true;
  let timer;
  document.addEventListener("input", ({ target, isComposing }) => {
    clearTimeout(timer);
    if (isComposing || !target.matches(".st-key-editor textarea") || target.closest('[data-testid="stForm"]')) return;
    const press = new KeyboardEvent("keydown", { key: "Enter", ctrlKey: true, bubbles: true });
    timer = setTimeout(() => target.dispatchEvent(press), 800);
  });
}
