// The sliders, counts and charts. Users' text only ever becomes text nodes.

const byId = (id) => document.getElementById(id);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const capitalized = (word) => word[0].toUpperCase() + word.slice(1);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const dot = (colour) => element("i", { className: "dot", style: `background:${colour}` });
const heads = (...names) => element("tr", { className: "heads" }, ...names.map((name) => element("th", { scope: "col" }, name)));

// Make a threshold's slider, which tells `move` each new value. One that is not `free` may only take the values of its
// stops, and one that has `limits` is refused outside them.
function slider({ name, value: proposed, stops, free, limits, used }, replies, move) {
  const range = element("input", { type: "range", min: 0, max: stops.length - 1, ariaLabel: name });
  const exact = element("input", { type: "number", step: "any", ariaLabel: `${name}, exact value` });
  const message = element("small", { className: "wrong", role: "alert" });
  const nearest = (value) =>
    stops.reduce((best, stop, at) => (Math.abs(stop - value) < Math.abs(stops[best] - value) ? at : best), 0);
  range.oninput = () => move(stops[range.valueAsNumber]);
  exact.onchange = () => {
    const typed = exact.valueAsNumber;
    if (!Number.isFinite(typed)) return (message.textContent = "A threshold needs a number. The last one is kept.");
    if (limits && typed !== proposed && (typed < limits[0] || typed > limits[1])) {
      return (message.textContent = `It must be from ${limits[0]} to ${limits[1]}. The last value is kept.`);
    }
    move(free ? typed : stops[nearest(typed)]);
    if (!free && !stops.includes(typed)) message.textContent = "This is the nearest value that the file can count.";
  };
  const about = `Proposed: ${proposed}. ${used.length ? `Rule: ${used[0]}` : "No rule reads it"}${used.length > 1 ? ", and more" : ""}`;
  const hint = element("small", { title: used.join("\n") }, about);
  const wishes = replies
    .filter(({ thresholds }) => Object.hasOwn(thresholds, name))
    .map(({ reviewer, thresholds }) => element("small", {}, `${reviewer} asked for ${thresholds[name]}.`));
  const box = element("div", { className: "slider" }, element("b", {}, name), exact, range, hint, ...wishes, message);
  function show(value) {
    Object.assign(range, { value: nearest(value), ariaValueText: value });
    exact.value = value;
    message.textContent = "";
    box.classList.toggle("moved", value !== proposed);
  }
  show(proposed);
  return { name, box, show };
}

function headline({ automated, scored, wrong }, size, noun) {
  if (!automated) return `No ${noun} is automated.`;
  const start = `${number(automated)} of ${counted(size, noun)} ${automated === 1 ? "is" : "are"} automated.`;
  if (!scored) return `${start} None of them has been checked.`;
  const verb = wrong === 1 ? "is" : "are";
  return `${start} Of the ${number(scored)} checked, ${number(wrong)} ${verb} wrong (${percent(wrong / scored)}).`;
}

// List the decisions that a setting moves, worst first, as effects.py and summary.py do.
function effectsOf(decisions, proposed, routed, noun) {
  const error = ({ wrong, scored }) => (scored ? wrong / scored : 0);
  const mistakes = (counts) => (counts.scored ? `${number(counts.wrong)} of ${number(counts.scored)} (${percent(error(counts))})` : "–");
  const effects = decisions.map(({ name }, at) => {
    const [before, after] = [proposed[at], routed[at]];
    const changed = after.outcome.reduce((total, outcome, row) => total + (outcome !== before.outcome[row]), 0);
    const [added, rise] = [after.counts.wrong - before.counts.wrong, error(after.counts) - error(before.counts)];
    return { name, before: before.counts, after: after.counts, changed, added, rise };
  });
  return effects
    .filter(({ changed }) => changed)
    .sort((a, b) => b.added - a.added || b.rise - a.rise || b.changed - a.changed)
    .map(({ name, before, after, changed }) => {
      const parts = [`the outcome changes for ${counted(changed, noun)}`, `automated: ${number(before.automated)} → ${number(after.automated)}`];
      if (before.scored || after.scored) parts.push(`wrong: ${mistakes(before)} → ${mistakes(after)}`);
      return element("li", {}, `“${name}”: ${parts.join("; ")}.`);
    });
}

const change = (more) => element("small", {}, more ? `${more > 0 ? "+" : "−"}${number(Math.abs(more))}` : "");

// The counts in full, and the few that stay in sight above the sliders on a narrow screen.
function countsOf(decision, counts, proposed, noun) {
  const shown = decision.outcomes
    .map((outcome, at) => ({ ...outcome, count: counts.outcomes[at], more: counts.outcomes[at] - proposed.outcomes[at] }))
    .filter(({ automatic, count }) => automatic !== null || count);
  const split = element("div", { className: "split" },
    ...shown.map(({ colour, count }) => element("i", { style: `background:${colour};flex-grow:${count}` })));
  const tile = (label, count, ...more) =>
    element("div", { className: "tile" }, element("span", {}, ...label), element("b", {}, number(count)), ...more);
  const tiles = element("div", { className: "tiles" },
    ...shown.map(({ name, colour, count, more }) => tile([dot(colour), name], count, change(more))));
  const figure = (label, what) => tile([label], counts[what], change(counts[what] - proposed[what]));
  const rows = decision.rules.map(({ words, reason, outcome }, at) => {
    const { name, colour } = decision.outcomes[outcome];
    return element("tr", {},
      element("td", {}, words ? `${at + 1}. ${words}` : "Otherwise", element("small", {}, reason)),
      element("td", {}, dot(colour), name),
      element("td", {}, number(counts.rules[at])),
      element("td", { className: "wrong" }, counts.wrongByRule[at] ? number(counts.wrongByRule[at]) : ""));
  });
  const size = sum(counts.outcomes);
  return {
    full: [
      element("p", { className: "headline" }, headline(counts, size, noun)),
      split,
      tiles,
      element("table", {}, heads("Rule", "Outcome", `${capitalized(noun)}s`, "Wrong"), ...rows),
    ],
    glance: [
      figure(`Automated, of ${number(size)}`, "automated"),
      figure(`Wrong, of ${number(counts.scored)} checked`, "wrong"),
      split.cloneNode(true),
      tiles.cloneNode(true),
    ],
  };
}

function chart({ title, thresholds, bottom, top, groups, counts }, noun) {
  const colours = [groups[0] === "wrong" ? "#d9482b" : "#8a5cd6", "#3b82c4", "#8b95a5"];
  const [left, width, floor, height] = [10, 300, 104, 86];
  const totals = counts[0].map((_, bar) => sum(counts.map((group) => group[bar])));
  const [tallest, step] = [Math.max(1, ...totals), width / totals.length];
  const bars = totals.flatMap((total, bar) =>
    counts.map((group, at) => {
      const level = (count) => floor - (height * Math.sqrt(total / tallest) * count) / (total || 1);
      const below = sum(counts.slice(0, at).map((lower) => lower[bar]));
      const y = level(below + group[bar]);
      const box = { x: left + bar * step, y, width: step - 1, height: level(below) - y, fill: colours[at] };
      return shape("rect", box, shape("title", {}, `${groups[at]}: ${counted(group[bar], noun)}`));
    }));
  const ticks = ["start", "middle", "end"].map((anchor, at) =>
    shape("text", { x: left + (at * width) / 2, y: 118, "text-anchor": anchor }, +(bottom + (at * (top - bottom)) / 2).toPrecision(4)));
  const marks = shape("g", {});
  const quarter = (at) => number(sum(totals.slice(...[at, at + 1].map((end) => Math.round((end * totals.length) / 4)))));
  const label = `${title}, from ${bottom} to ${top}. ${capitalized(noun)}s in each quarter of that range: ${[0, 1, 2, 3].map(quarter).join("; ")}.`;
  const keys = groups.map((name, at) => element("span", {}, dot(colours[at]), `${name} ${number(sum(counts[at]))}`));
  const box = element("figure", {},
    element("figcaption", {}, title),
    shape("svg", { viewBox: "0 0 320 122", role: "img", "aria-label": label }, ...bars, ...ticks, marks),
    element("p", { className: "legend" }, ...keys.filter((_, at) => sum(counts[at]))));
  function show(setting) {
    marks.replaceChildren(...thresholds.flatMap((name, at) => {
      const share = Math.min(1, Math.max(0, (setting.get(name) - bottom) / (top - bottom)));
      const [x, anchor] = [left + share * width, share > 0.5 ? "end" : "start"];
      const place = { x: x + (share > 0.5 ? -4 : 4), y: 11 + 12 * at, "text-anchor": anchor };
      return [shape("line", { x1: x, x2: x, y1: 2, y2: floor }), shape("text", place, `${name} ${setting.get(name)}`)];
    }));
  }
  return { thresholds, box, show };
}
