/** What the user can tell unmingle: samples, marked stretches, and the number of people. */
class Help {
  timeline = null;

  /** Keeps `state.samples`, `.marks` and `.speakers`, and calls `changed` after each change. */
  constructor(state, changed) {
    Object.assign(this, { state, changed });
    byId("speakers").addEventListener("input", ({ target }) => {
      state.speakers = target.value === "" ? null : Math.round(target.value);
      this.#summarise();
    });
    byId("marking").addEventListener("input", () => byId("mark-end").setCustomValidity(""));
    byId("marking").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#mark();
    });
  }

  /** Seconds, from 83.5, 1:23.5 or 0:01:23,5. */
  static seconds(text) {
    if (!/^(\d+:){0,2}\d+([.,]\d*)?$/.test(text.trim())) return NaN;
    return text.replace(",", ".").split(":").reduce((sum, part) => 60 * sum + Number(part), 0);
  }

  addSample({ key, file }, demo = false) {
    this.state.samples.push({ key, file, demo, name: file.replace(/(?<=.)\.\w+$/, "") });
    this.show();
  }

  removeSamples(unwanted) {
    for (const { key } of this.state.samples.filter(unwanted)) discard("uploads", key);
    this.state.samples = this.state.samples.filter((sample) => !unwanted(sample));
    this.show();
  }

  selected(selection) {
    byId("marking").classList.toggle("selecting", Boolean(selection));
    byId("mark-start").value = selection ? clock(selection[0], 1) : "";
    byId("mark-end").value = selection ? clock(selection[1], 1) : "";
    byId("mark-end").setCustomValidity("");
    if (selection) byId("marked").textContent = "";
  }

  show() {
    const { samples, marks, speakers } = this.state;
    byId("samples").replaceChildren(...samples.map((sample) => this.#sampleRow(sample)));
    byId("marks").replaceChildren(...marks.map((mark) => this.#markRow(mark)));
    byId("speakers").value = speakers ?? "";
    this.timeline?.mark(marks);
    this.#summarise();
  }

  #summarise() {
    const { samples, marks, speakers } = this.state;
    const given = [
      samples.length && counted(samples.length, "sample"),
      marks.length && counted(marks.length, "mark"),
      speakers && counted(speakers, "person", "people"),
    ];
    byId("help-summary").textContent = given.filter(Boolean).join(", ") || "if you like";
    const names = new Set([...samples, ...marks].map(({ name }) => name));
    byId("names").replaceChildren(...[...names].map((value) => element("option", { value })));
    this.changed();
  }

  #sampleRow(sample) {
    const input = ({ target }) => {
      sample.name = target.value.trim();
      this.#summarise();
    };
    return element(
      "li",
      {},
      element("input", { value: sample.name, "aria-label": `Who speaks in ${sample.file}`, input }),
      element("span", { class: "quiet" }, sample.file),
      this.#remover(sample.file, () => this.removeSamples((other) => other === sample)),
    );
  }

  #markRow(mark) {
    const text = `${mark.name}, ${clock(mark.start, 1)} to ${clock(mark.end, 1)}`;
    const remove = () => {
      this.state.marks = this.state.marks.filter((other) => other !== mark);
      this.show();
    };
    return element("li", {}, element("span", {}, text), this.#remover(text, remove));
  }

  #remover(what, remove) {
    const click = () => {
      remove();
      byId("add-samples").focus();
    };
    return button("Remove", click, { "aria-label": `Remove ${what}` });
  }

  #mark() {
    const { seconds } = this.timeline.report;
    const name = byId("mark-name").value.trim();
    const start = Help.seconds(byId("mark-start").value);
    const end = Math.min(Help.seconds(byId("mark-end").value), seconds);
    if (!(start < end)) {
      byId("mark-end").setCustomValidity(`Give a start and a later end, from 0:00 to ${clock(seconds, 1)}.`);
      return byId("mark-end").reportValidity();
    }
    byId("mark-name").value = "";
    if (!name) return byId("mark-name").reportValidity();
    this.state.marks.push({ name, start, end });
    this.timeline.select(null);
    this.timeline.stage.focus({ preventScroll: true });
    byId("marked").textContent = `Marked ${name}. Mark the others too, then press Separate.`;
    this.show();
  }
}
