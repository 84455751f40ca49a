// The verdict, saved as a small file. The page sends nothing.

class ReplyForm {
  constructor(experiment, noun) {
    Object.assign(this, { experiment, noun, comments: new Map(), moved: [], unsaved: false });
    this.form = document.querySelector("#reply form");
    this.form.oninput = () => this.touch();
    this.form.onsubmit = (event) => {
      event.preventDefault();
      this.save();
    };
    byId("propose").onclick = () => (this.form.verdict.value = "propose");
    addEventListener("beforeunload", (event) => this.unsaved && event.preventDefault());
  }

  touch() {
    this.unsaved = true;
    this.say("");
    const { size } = this.comments;
    byId("commented").textContent = size ? `It includes your comments on ${counted(size, this.noun)}.` : "";
  }

  say(words, className = "") {
    Object.assign(byId("saved"), { textContent: words, className });
  }

  // `moved` has the name and value of each threshold that is not as proposed.
  show(moved) {
    this.moved = moved;
    byId("proposing").textContent = moved.map((pair) => pair.join(" ")).join(", ") || "move a slider above first";
    this.say("");
  }

  fault(verdict, reviewer, comment) {
    if (!reviewer) return "Give your name.";
    if (verdict === "propose" && !this.moved.length) return "Move a threshold first: they are all as proposed.";
    if (verdict === "approve" && this.moved.length) {
      return "You have moved a threshold. Choose “Back to the proposal” to approve it, or propose your own values.";
    }
    return verdict === "changes" && !comment && !this.comments.size ? "Say what should change." : "";
  }

  save() {
    const [verdict, reviewer, comment] = ["verdict", "reviewer", "comment"].map((name) => this.form[name].value.trim());
    const fault = this.fault(verdict, reviewer, comment);
    if (fault) return this.say(fault, "wrong");
    const { format, fingerprint } = this.experiment;
    const reply = {
      format,
      kind: "reply",
      experiment: fingerprint,
      reviewer,
      verdict,
      comment,
      thresholds: Object.fromEntries(verdict === "propose" ? this.moved : []),
      comments: [...this.comments].map(([row, text]) => ({ row, text })),
    };
    // Saving again without a change gives the same reply, which the author's import takes only once.
    if (this.last?.said !== JSON.stringify(reply)) this.last = { said: JSON.stringify(reply), at: new Date().toISOString() };
    const text = JSON.stringify({ ...reply, made_at: this.last.at }, null, 2);
    const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
    const words = [...reviewer].slice(0, 40).join("").match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
    const download = `${["reply", fingerprint.slice(0, 8), ...words, this.last.at.replace(/\D/g, "")].join("-")}.json`;
    element("a", { href, download }).click();
    this.unsaved = false;
    this.say(`Saved as ${download}. Send that file to the author.`);
  }
}
