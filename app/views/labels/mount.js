export default function ({ parentElement, data, setStateValue }) {
  if (parentElement.labeller?.data.view !== data.view) {
    parentElement.labeller = new (data.layout === "cards" ? Cards : Sheet)(parentElement, data, setStateValue);
  }
  const { labeller } = parentElement;
  // Native controls need telling that the theme is dark, which only its light text reveals.
  labeller.box.classList.toggle("dark", getComputedStyle(labeller.box).color.match(/\d+/)[0] > 128);
  labeller.update(data);

  // One listener serves the tab, so that a key reaches only the labeller that is on screen.
  if (!outbox.labeller) addEventListener("keydown", (event) => outbox.labeller.box.isConnected && outbox.labeller.keydown(event), true);
  outbox.labeller = labeller;
}
