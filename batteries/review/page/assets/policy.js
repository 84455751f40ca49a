// Routes records by the condition tree that view.py wrote out. Python has measured everything; this only compares.

const UNDECIDED = -1;
const NOT_APPLICABLE = -2;

// The form is described in packing.py.
async function unpack(text) {
  const packed = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const reader = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const raw = await new Response(reader).arrayBuffer();
  const count = new DataView(raw).getUint32(raw.byteLength - 4, true);
  const distinct = new Float64Array(raw, 0, count);
  const Codes = count <= 2 ** 8 ? Uint8Array : count <= 2 ** 16 ? Uint16Array : Uint32Array;
  const codes = new Codes(raw.slice(8 * count, -4));
  const numbers = new Float64Array(codes.length);
  for (let at = 0; at < codes.length; at++) numbers[at] = distinct[codes[at]];
  return numbers;
}

// A function from a row to a number or a truth value.
function compile([kind, ...parts], scope) {
  const [first] = parts;
  if (kind === "number") return () => first;
  if (kind === "threshold") return compile(["number", scope.setting.get(first)]);
  if (kind === "column" || kind === "earlier") {
    const column = kind === "column" ? scope.columns[first] : scope.routed[first].outcome;
    return (row) => column[row];
  }
  const all = parts.map((part) => compile(part, scope));
  const [left, right] = all;
  const members = all.slice(1);
  return {
    "<": (row) => left(row) < right(row),
    "<=": (row) => left(row) <= right(row),
    ">": (row) => left(row) > right(row),
    ">=": (row) => left(row) >= right(row),
    "==": (row) => left(row) === right(row),
    in: (row) => members.some((member) => member(row) === left(row)),
    not: (row) => !left(row),
    and: (row) => all.every((part) => part(row)),
    or: (row) => all.some((part) => part(row)),
    minimum: (row) => all.reduce((lowest, part) => Math.min(lowest, part(row)), Infinity),
  }[kind];
}

// For each decision: every record's rule, outcome and whether it is wrong, and the counts. `setting` is a Map.
function route(decisions, columns, setting) {
  const scope = { columns, setting, routed: [] };
  for (const decision of decisions) scope.routed.push(decide(decision, scope));
  return scope.routed;
}

function decide(decision, scope) {
  const [lacking, right, scorable, misread] = ["lacking", "right", "scorable", "misread"].map(
    (name) => scope.columns[decision[name]],
  );
  const applies = decision.applies ? compile(decision.applies, scope) : () => true;
  const conditions = decision.conditions.map((condition) => compile(condition, scope));
  const { length } = lacking;
  const [rule, outcome, wrong] = [new Int16Array(length), new Int16Array(length), new Uint8Array(length)];
  const zeros = (list) => list.map(() => 0);
  const counts = { automated: 0, scored: 0, wrong: 0, outcomes: zeros(decision.outcomes) };
  Object.assign(counts, { rules: zeros(decision.rules), wrongByRule: zeros(decision.rules) });
  for (let row = 0; row < length; row++) {
    if (lacking[row] || !applies(row)) {
      rule[row] = outcome[row] = lacking[row] ? UNDECIDED : NOT_APPLICABLE;
      counts.outcomes[decision.outcomes.length + outcome[row]]++;
      continue;
    }
    let fired = 0;
    while (fired < conditions.length && !conditions[fired](row)) fired++;
    const reached = decision.rules[fired].outcome;
    rule[row] = fired;
    outcome[row] = reached;
    counts.rules[fired]++;
    counts.outcomes[reached]++;
    if (!decision.outcomes[reached].automatic) continue;
    counts.automated++;
    if (!scorable[row]) continue;
    counts.scored++;
    wrong[row] = reached !== right[row] || misread[row];
    counts.wrong += wrong[row];
    counts.wrongByRule[fired] += wrong[row];
  }
  return { rule, outcome, wrong, counts };
}
