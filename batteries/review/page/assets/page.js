// Joins the parts of the page: one setting of the thresholds, which everything follows.

function settingWords(moved, certificates) {
  if (!moved.length) return `You are looking at the proposed thresholds${certificates.length ? ", which are certified" : ""}.`;
  const lapsed = certificates.some(({ thresholds }) => moved.some(([name]) => Object.hasOwn(thresholds, name)));
  return `These are not the proposed thresholds${lapsed ? ", and they are not certified" : ""}.`;
}

async function start() {
  const [experiment, view] = ["experiment", "view"].map((id) => JSON.parse(byId(id).textContent));
  const columns = await Promise.all(view.columns.map(unpack));
  const proposal = new Map(view.thresholds.map(({ name, value }) => [name, value]));
  const [setting, proposed] = [new Map(proposal), route(view.decisions, columns, proposal)];
  const reply = new ReplyForm(experiment, view.noun);
  const records = new RecordList(experiment, view.noun, columns, reply.comments, () => reply.touch());
  const charts = view.charts.map((each) => chart(each, view.noun));
  const which = byId("which").querySelector("select");
  let frame = 0;

  function draw() {
    frame = 0;
    const at = which.selectedIndex;
    const moved = [...setting].filter(([name, value]) => value !== proposal.get(name));
    const all = moved.length ? route(view.decisions, columns, setting) : proposed;
    const [decision, routed] = [view.decisions[at], all[at]];
    const certificates = experiment.certificates.filter((each) => each.decision === decision.name);
    byId("setting").classList.toggle("moved", moved.length > 0);
    byId("setting").firstElementChild.textContent = settingWords(moved, certificates);
    byId("reset").hidden = byId("propose").hidden = !moved.length;
    const { full, glance } = countsOf(decision, routed.counts, proposed[at].counts, view.noun);
    byId("counts").replaceChildren(...full);
    byId("glance").replaceChildren(...glance);
    if (view.decisions.length > 1) byId("effects").replaceChildren(...effectsOf(view.decisions, proposed, all, view.noun));
    for (const { box, show, thresholds } of charts) {
      box.hidden = !thresholds.some((name) => decision.thresholds.includes(name));
      show(setting);
    }
    byId("charts-title").hidden = byId("charts-note").hidden = charts.every(({ box }) => box.hidden);
    records.show(decision, routed, proposed[at], moved.length > 0);
    reply.show(moved);
  }

  const sliders = view.thresholds.map((threshold) => {
    const made = slider(threshold, experiment.replies, (value) => {
      setting.set(threshold.name, value);
      made.show(value);
      // A drag fires faster than a large file can be counted.
      if (experiment.size * view.decisions.length <= 40000) draw();
      else frame ||= requestAnimationFrame(draw);
    });
    return made;
  });

  which.onchange = () => {
    const { thresholds } = view.decisions[which.selectedIndex];
    const boxes = (own) => sliders.filter(({ name }) => thresholds.includes(name) === own).map(({ box }) => box);
    const others = boxes(false).length ? [element("p", { className: "aside" }, "These do not affect this decision:")] : [];
    byId("sliders").replaceChildren(...boxes(true), ...others, ...boxes(false));
    draw();
  };
  function setAll(others) {
    for (const { name, show } of sliders) {
      setting.set(name, Object.hasOwn(others, name) ? others[name] : proposal.get(name));
      show(setting.get(name));
    }
    draw();
  }
  byId("reset").onclick = () => {
    byId("setting").focus({ preventScroll: true }); // the button is about to be hidden
    setAll({});
  };
  for (const link of document.querySelectorAll("[data-reply]")) {
    link.onclick = () => setAll(experiment.replies[link.dataset.reply].thresholds);
  }
  which.append(...view.decisions.map(({ name }) => new Option(name)));
  which.selectedIndex = view.first;
  byId("which").hidden = view.decisions.length < 2;
  byId("charts").append(...charts.map(({ box }) => box));
  which.onchange();

  const agrees = view.decisions.every(({ name }, at) =>
    ["automated", "scored", "wrong"].every((what) => experiment.figures[name][what] === proposed[at].counts[what]));
  byId("trouble").hidden = agrees;
  byId("trouble").textContent = "The figures that this file states do not follow from its answers. Ask for a new copy.";
  document.body.classList.add("ready");
}

start();
