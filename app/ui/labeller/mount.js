const LAYOUTS = { cards: Cards, sheet: Sheet, opened: Opened };

// A page may have several records open. Keys go to the one that was last opened or clicked, of those in view.
function listen() {
  const inFront = () => outbox.labellers.findLast(({ box }) => box.checkVisibility());
  const point = (event) => {
    const [target] = event.composedPath(), own = outbox.labellers.find(({ box }) => box.contains(target));
    if (own) bringToFront(own);
    if (outbox.bufferedFor === "opened") outbox.buffered = []; // they were for the record that was chosen before
    inFront()?.chosenElsewhere?.(target);
  };
  addEventListener("pointerdown", point, true);
  addEventListener("keydown", (event) => {
    const chooses = ["Enter", " "].includes(event.key) && event.composedPath()[0].matches?.("[role=grid] td");
    if (chooses && !outbox.buffered.length) point(event);
    else inFront()?.keydown(event);
  }, true);
}

function bringToFront(labeller) {
  outbox.labellers = [...outbox.labellers.filter((each) => each !== labeller && each.box.isConnected), labeller];
}

export default function ({ parentElement, data, setStateValue }) {
  if (!outbox.labellers.length) listen();
  if (parentElement.labeller?.data.view !== data.view) {
    parentElement.labeller = new LAYOUTS[data.layout](parentElement, data, setStateValue);
    bringToFront(parentElement.labeller);
    // Keys that were buffered for a queue mean nothing anywhere else.
    if (data.layout !== "opened" || outbox.bufferedFor !== "opened") outbox.buffered = [];
  }
  const { labeller } = parentElement;
  // Native controls need telling that the theme is dark, which only its light text reveals.
  labeller.box.classList.toggle("dark", getComputedStyle(labeller.box).color.match(/\d+/)?.[0] > 128);
  labeller.update(data);
}
