/** The page. Its state outlasts a reload, and a job goes on meanwhile. */
class Page {
  static FILE_KINDS = [
    ["Tracks", /\.wav$/],
    ["Who speaks when", /^turns\.(txt|rttm)$/],
    ["Voices, for next time", /\.voice$/],
  ];

  /** `preview` and `running` are keys of jobs; `result` has a job's `key`, and its `recording`. */
  state = { recording: null, samples: [], marks: [], speakers: null, preview: null, running: null, result: null };
  help = new Help(this.state, () => this.#save());
  #task = null;
  #previewing = null;

  constructor() {
    const pick = (buttonId, inputId, take) => {
      byId(buttonId).addEventListener("click", () => byId(inputId).click());
      byId(inputId).addEventListener("change", ({ target }) => {
        take([...target.files]);
        target.value = "";
      });
    };
    pick("choose", "recording-file", (files) => this.#take(files));
    pick("add-samples", "sample-files", (files) => this.#addSamples(files));
    byId("separate").addEventListener("click", () => this.#separate());
    byId("cancel").addEventListener("click", () => this.#task?.abort());
    for (const type of ["dragover", "dragleave", "drop"]) {
      document.addEventListener(type, (event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        document.body.classList.toggle("dragging", type === "dragover");
        const files = [...event.dataTransfer.files];
        if (type === "drop") event.target.closest("#helps") ? this.#addSamples(files) : this.#take(files);
      });
    }
    this.opened = this.#open().catch((error) => this.#complain(error));
  }

  async #open() {
    const saved = JSON.parse(sessionStorage.getItem("unmingle"));
    const kept = saved && (await ask("GET", `/uploads/${saved.recording?.key}`).catch(() => null));
    if (kept) Object.assign(this.state, saved);
    else {
      const { recording, samples } = await askJson("POST", "/demo");
      this.state.recording = { ...recording, demo: true };
      for (const sample of samples) this.help.addSample(sample, true);
    }
    this.#showRecording();
    if (this.state.running) this.#separate();
    else this.#showBest();
  }

  #save() {
    sessionStorage.setItem("unmingle", JSON.stringify(this.state));
  }

  #complain(error) {
    if (error.name === "AbortError") return;
    byId("problem").textContent = error.message;
    byId("problem").scrollIntoView({ block: "nearest" });
  }

  /** Does one thing at a time, with a progress bar and a way to cancel. */
  async #work(action) {
    await this.opened;
    if (this.#task) return this.#complain(new Error("Wait for the work in hand to end, or cancel it."));
    this.#task = new AbortController();
    const focused = document.activeElement;
    this.#busy(true);
    byId("cancel").focus();
    const progress = Page.#progressBar();
    progress("starting", 0);
    const failure = await action({ signal: this.#task.signal, progress }).then(() => null, (error) => error);
    const unmoved = document.activeElement === byId("cancel");
    this.#task = null;
    this.#busy(false);
    if (unmoved) focused.focus({ preventScroll: true });
    if (failure) this.#complain(failure);
    if (failure?.name === "AbortError") byId("news").textContent = "Cancelled.";
    this.#save();
    if (!this.help.timeline && !this.#previewing) this.#showBest();
  }

  #busy(busy) {
    for (const id of ["separate", "choose", "helps"]) byId(id).disabled = busy;
    byId("working").hidden = !busy;
    byId("problem").textContent = "";
    if (!busy) document.title = "unmingle";
  }

  static #progressBar() {
    let [current, began] = ["", 0];
    return (stage, done) => {
      const now = performance.now() / 1000;
      if (stage !== current) [current, began] = [stage, now];
      const words = [stage[0].toUpperCase() + stage.slice(1)];
      if (done) words.push(`${Math.floor(100 * done)}%`);
      if (done && now - began > 2) words.push(`about ${clock(((now - began) * (1 - done)) / done)} left`);
      byId("stage").textContent = words.join(", ");
      document.title = `${words.slice(0, 2).join(", ")} – unmingle`;
      byId("progress").value = done;
    };
  }

  /** One recording, and any saved voices that come with it. */
  #take(files) {
    const voices = files.filter(({ name }) => /\.voice$/i.test(name));
    const [file, another] = files.filter((each) => !voices.includes(each));
    if (another) return this.#complain(new Error("Give one recording at a time. Samples go under “Help it”."));
    if (!file) return this.#addSamples(voices);
    this.#work(async (watch) => {
      const { state } = this;
      const recording = await upload(file, watch);
      this.#dropPreview();
      this.#closeTimeline();
      discard("uploads", state.recording?.key);
      Object.assign(state, { recording, marks: [], speakers: null });
      this.help.removeSamples((sample) => sample.demo);
      this.#showRecording();
      for (const voice of voices) this.help.addSample(await upload(voice, watch));
    });
  }

  #addSamples(files) {
    this.#work(async (watch) => {
      byId("help").open = true;
      for (const file of files) this.help.addSample(await upload(file, watch));
    });
  }

  #separate() {
    this.#work(async (watch) => {
      const { state } = this;
      const { recording, samples, marks, speakers } = state;
      if (this.#previewing) this.#dropPreview();
      try {
        const body = { recording: recording.key, samples, marks, speakers };
        state.running ??= (await askJson("POST", "/jobs", { body })).key;
        this.#save();
        const outcome = await finished(state.running, watch);
        const earlier = state.result;
        state.result = { key: state.running, recording };
        this.#showResult(outcome);
        discard("jobs", earlier?.key);
        this.#dropPreview();
        this.help.timeline.playButton.focus();
      } catch (error) {
        // Leaving the page also ends its requests, and must not end the job.
        if (error.message === NO_ANSWER) throw error;
        discard("jobs", state.running);
        state.running = null;
        throw error;
      }
      state.running = null;
    });
  }

  #showRecording() {
    const { recording, result } = this.state;
    byId("recording").textContent = recording.demo ? "Try the demo" : recording.file;
    byId("about").textContent = recording.demo
      ? "Two synthesised voices talk over each other. Press Separate."
      : "Press Separate.";
    byId("separate").disabled = Boolean(this.#task);
    byId("earlier").hidden = !result || result.recording.demo || result.recording.key === recording.key;
    byId("earlier").replaceChildren(
      `The tracks of ${result?.recording.file} are kept until this one is separated. `,
      element("a", { href: `/jobs/${result?.key}/zip`, download: "" }, "Download them"),
    );
    this.help.show();
  }

  /** The recording's tracks, if it has any, or else the recording alone. */
  async #showBest() {
    const { state } = this;
    const previewing = (this.#previewing = new AbortController());
    const { signal } = previewing;
    const progress = (_, done) => {
      byId("drawing").hidden = false;
      byId("drawing").textContent = `Drawing the recording, ${Math.floor(100 * done)}%. You need not wait.`;
    };
    try {
      if (state.result?.recording.key === state.recording.key) {
        return this.#showResult(await finished(state.result.key, { signal, progress }));
      }
      const key = state.preview ?? (await askJson("POST", `/uploads/${state.recording.key}/preview`)).key;
      if (signal.aborted) return discard("jobs", key);
      state.preview = key;
      this.#save();
      this.#showTimeline(key, (await finished(key, { signal, progress })).report);
    } catch (error) {
      if (!byId("problem").textContent) this.#complain(error);
    } finally {
      if (this.#previewing === previewing) this.#previewing = null;
      byId("drawing").hidden = true;
    }
  }

  #dropPreview() {
    this.#previewing?.abort();
    discard("jobs", this.state.preview);
    this.#previewing = this.state.preview = null;
  }

  #closeTimeline() {
    this.help.timeline?.close();
    this.help.timeline = null;
    byId("marking").hidden = byId("downloads").hidden = byId("everything").hidden = true;
    byId("separate").classList.add("primary");
    byId("marked").textContent = "";
    byId("marking").reset();
  }

  #showTimeline(key, report) {
    this.#closeTimeline();
    this.help.timeline = new Timeline(byId("timeline"), report, {
      sourceOf: (_, index) => `/jobs/${key}/tracks/${index}`,
      advice: "Is “unmingle serve” still running?",
      selected: (selection) => this.help.selected(selection),
      rename: async (index, name) => {
        this.#showFiles(key, (await askJson("PUT", `/jobs/${key}/tracks/${index}/name`, { body: name })).files);
      },
    });
    byId("marking").hidden = false;
    this.help.selected(null);
    this.help.show();
  }

  #showResult({ files, report }) {
    const { key } = this.state.result;
    this.#showRecording();
    this.#showTimeline(key, report);
    this.#showFiles(key, files);
    byId("about").textContent = summaryOf(report);
    byId("news").textContent = `Separated: ${summaryOf(report)}.`;
    byId("help").open = false;
  }

  #showFiles(key, files) {
    const link = (file) =>
      element("a", { class: "button", href: `/jobs/${key}/files/${encodeURIComponent(file)}`, download: "" }, file);
    const rows = Page.FILE_KINDS.flatMap(([kind, pattern]) => {
      const links = files.filter((file) => pattern.test(file)).map(link);
      return links.length ? [element("dt", {}, kind), element("dd", { class: "row" }, ...links)] : [];
    });
    byId("files").replaceChildren(...rows);
    byId("everything").href = `/jobs/${key}/zip`;
    byId("downloads").hidden = byId("everything").hidden = false;
    byId("separate").classList.remove("primary");
  }
}

new Page();
