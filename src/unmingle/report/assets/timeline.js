/** The mixture and its tracks on one time axis, with one playhead. */
class Timeline {
  static SHORTEST_VIEW_SECONDS = 0.5;
  /** An overlap is heard from this long before it, and shown with this much around it. */
  static LEAD_SECONDS = 0.5;
  static AROUND_SECONDS = 20;
  static KEYS = [
    ["Space", "play or pause"],
    ["← →", "move a second; ten with Shift"],
    ["N P", "next or previous overlap"],
    ["1 … 9", "hear that track alone"],
    ["0", "hear the mixture"],
    ["+ − F", "zoom in, out, or to fit; or Ctrl and the wheel"],
    ["I O", "start or end a selection, which plays in a loop; or drag"],
    ["Esc", "drop the selection"],
  ];

  selection = null;
  #marks = [];
  #overlap = null;
  #stale = true;
  #frame = null;
  #closing = new AbortController();

  /**
   * `sourceOf(track, index)` is a track's address, and `advice` is shown if it cannot be played.
   * With no tracks, the one source is the recording's. `rename(index, name)` may refuse by
   * throwing, and `selected` is told of each new selection.
   */
  constructor(parent, report, { sourceOf, advice, rename, selected }) {
    Object.assign(this, { report, selected, view: { from: 0, to: report.seconds } });
    this.pictures = new Pictures(report, () => this.#repaint());
    const played = report.tracks.length ? report.tracks : [{ file: report.title }];
    const missing = [];
    this.player = new Player(played.map(sourceOf), report.seconds, {
      changed: () => this.#refresh(),
      failed: (index) => {
        missing.push(played[index].file);
        this.problem.textContent = `Cannot play ${missing.sort().join(", ")}. ${advice}`;
      },
    });
    this.problem = element("p", { class: "problem", role: "alert" });
    this.root = element(
      "section",
      { class: "timeline card", "aria-label": "Timeline" },
      this.#transport(),
      this.problem,
      ...this.#lanes(rename),
      this.#keyList(),
      ...this.player.elements,
    );
    parent.replaceChildren(this.root);
    this.#listen();
    this.#mix();
  }

  close() {
    this.#closing.abort();
    this.player.close();
    this.root.remove();
  }

  /** Selects `[start, end]`, or nothing. */
  select(selection) {
    this.selection = selection;
    this.selected?.(selection);
    this.#refresh();
  }

  /** Shows named stretches, each `{ name, start, end }`, on the mixture. */
  mark(marks) {
    this.#marks = marks;
    this.#repaint();
  }

  goTo(time) {
    this.#overlap = null;
    this.player.seek(time);
    this.#reveal(this.player.time, 0.5);
  }

  #transport() {
    const { overlaps, tracks, seconds } = this.report;
    const group = (...children) => element("div", { class: "row" }, ...children);
    const jump = (text, label, step) => {
      const made = button(text, () => this.#jump(step), { "aria-label": label });
      return Object.assign(made, { disabled: !overlaps.length });
    };
    this.playButton = button("Play", () => this.#togglePlay(), { class: "play primary" });
    this.now = element("span", { class: "now" });
    this.place = element("span", { "aria-live": "polite" });
    return element(
      "div",
      { class: "transport row" },
      group(this.playButton, this.now, element("span", { class: "quiet" }, `/ ${clock(seconds, 1)}`)),
      tracks.length &&
        group(
          jump("‹", "Previous overlap", -1),
          element("span", { class: "place" }, element("span", { class: "swatch" }), this.place),
          jump("Next overlap ›", "Next overlap", 1),
        ),
      group(
        button("−", () => this.#zoom(2), { "aria-label": "Zoom out" }),
        button("+", () => this.#zoom(0.5), { "aria-label": "Zoom in" }),
        button("Fit", () => this.#show(0, seconds), { "aria-label": "Fit it all in view" }),
      ),
    );
  }

  #lanes(rename) {
    const { report } = this;
    const changed = () => this.#mix();
    this.tracks = report.tracks.map((_, index) => new TrackLane(report, index, { changed, rename }));
    this.allButton = button("Hear all", () => this.#hearAlone(null));
    const mixture = this.tracks.length
      ? [laneName("Mixture"), laneNote("All tracks together"), element("div", { class: "row" }, this.allButton)]
      : [laneName("Recording"), laneNote("Not separated yet")];
    const paintMixture = (painter) => {
      painter.lane(0);
      painter.marks(this.#marks);
    };
    const regions = [laneName("Regions"), laneNote("Coloured by talker")];
    this.map = new Lane("map", (painter) => painter.map(this.view), [laneNote("Whole recording")]);
    this.lanes = [
      new Lane("ruler", (painter) => painter.ruler(), []),
      new Lane("mixture", paintMixture, mixture, report.neutral),
      ...(report.regions ? [new Lane("regions", (painter) => painter.regions(), regions, report.neutral)] : []),
      ...this.tracks,
    ];
    this.playhead = element("div", { class: "playhead" });
    this.band = element("div", { class: "selection" });
    const slider = { role: "slider", tabindex: 0, "aria-label": "Playhead", "aria-valuemax": report.seconds };
    this.stage = element("div", { class: "stage", ...slider }, this.band, this.playhead);
    const rows = this.lanes.map((lane) => lane.row);
    return [this.map.row, element("div", { class: "lanes" }, this.stage, ...rows)];
  }

  #keyList() {
    const keys = Timeline.KEYS.map(([names, meaning]) => {
      const caps = names.split(" ").flatMap((name) => [name === "…" ? name : element("kbd", {}, name), " "]);
      return element("li", {}, ...caps, meaning);
    });
    return element("details", { class: "keys" }, element("summary", {}, "Keys"), element("ul", {}, ...keys));
  }

  #listen() {
    const { signal } = this.#closing;
    const repaint = () => this.#repaint();
    new ResizeObserver(repaint).observe(this.root);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint, { signal });
    document.addEventListener("keydown", (event) => this.#pressed(event), { signal });
    // After a click with the mouse, Space should play, not press the same button again.
    this.root.addEventListener("click", ({ target, detail }) => {
      if (detail && target.closest("button, .plot")) this.stage.focus({ preventScroll: true, focusVisible: false });
    });
    this.map.onDrag((_, share, ended) => {
      const time = share * this.report.seconds;
      this.#show(time - this.#span / 2, this.#span);
      if (ended) this.goTo(time);
    });
    for (const lane of this.lanes) {
      lane.onDrag((from, to, ended) => {
        const times = [Math.min(from, to), Math.max(from, to)].map((share) => this.#timeAt(share));
        this.select(Math.abs(to - from) * lane.plot.clientWidth > 4 ? times : null);
        if (ended) this.goTo(times[0]);
      });
      lane.plot.addEventListener("wheel", (event) => this.#wheeled(event, lane), { passive: false });
    }
  }

  #wheeled(event, lane) {
    const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (event.ctrlKey || event.metaKey) {
      this.#zoom(Math.exp(clamp(event.deltaY, -40, 40) / 100), this.#timeAt(lane.share(event)));
    } else if (sideways) {
      this.#show(this.#timeAt((event.deltaX || event.deltaY) / lane.plot.clientWidth), this.#span);
    } else return;
    event.preventDefault();
  }

  #pressed(event) {
    const { target, key } = event;
    const typing = target.matches("input, select") || (key === " " && target.matches("button, summary"));
    if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
    const { time, seconds } = this.player;
    const step = event.shiftKey ? 10 : 1;
    const [start, end] = this.selection ?? [0, seconds];
    const actions = {
      " ": () => this.#togglePlay(),
      arrowleft: () => this.goTo(time - step),
      arrowright: () => this.goTo(time + step),
      n: () => this.#jump(1),
      p: () => this.#jump(-1),
      "+": () => this.#zoom(0.5),
      "=": () => this.#zoom(0.5),
      "-": () => this.#zoom(2),
      f: () => this.#show(0, seconds),
      i: () => this.select([time, end > time ? end : seconds]),
      o: () => this.select([start < time ? start : 0, time]),
      escape: () => this.select(null),
      0: () => this.#hearAlone(null),
      ...Object.fromEntries(this.tracks.map((lane, at) => [at + 1, () => this.#hearAlone(lane)])),
      ...(target === this.stage && { home: () => this.goTo(0), end: () => this.goTo(seconds) }),
    };
    const action = actions[key.toLowerCase()];
    if (action) event.preventDefault();
    action?.();
  }

  #togglePlay() {
    if (this.player.playing) return this.player.pause();
    this.player.play();
    this.#reveal(this.player.time, 0.5);
  }

  #hearAlone(chosen) {
    for (const lane of this.tracks) {
      lane.set("solo", lane === chosen);
      lane.set("mute", false);
    }
    this.#mix();
  }

  #mix() {
    const soloing = this.tracks.some((lane) => lane.is("solo"));
    const audible = this.tracks.map((lane) => (soloing ? lane.is("solo") : !lane.is("mute")));
    this.tracks.forEach((lane, at) => lane.row.classList.toggle("silenced", !audible[at]));
    this.allButton.setAttribute("aria-pressed", audible.every(Boolean));
    this.player.hear(this.tracks.length ? audible : [true]);
  }

  /** To the next or previous overlap, going round at the ends. */
  #jump(step) {
    const { overlaps } = this.report;
    const { time } = this.player;
    if (!overlaps.length) return;
    const at = this.#overlap;
    const ahead = overlaps.filter(([start]) => start < time).length;
    const still = at !== null && time <= overlaps[at][1];
    const index = ((still ? at + step : ahead + Math.min(step, 0)) + overlaps.length) % overlaps.length;
    const [start, end] = overlaps[index];
    this.select(null);
    this.goTo(start - Timeline.LEAD_SECONDS);
    this.#overlap = index;
    const span = Math.min(this.#span, end - start + Timeline.AROUND_SECONDS);
    this.#show(Math.min((start + end - span) / 2, this.player.time - span / 20), span);
  }

  get #span() {
    return this.view.to - this.view.from;
  }

  #timeAt(share) {
    return this.view.from + share * this.#span;
  }

  #fitted(span) {
    return Math.min(Math.max(span, Timeline.SHORTEST_VIEW_SECONDS), this.report.seconds);
  }

  #zoom(factor, around = clamp(this.player.time, this.view.from, this.view.to)) {
    const span = this.#fitted(this.#span * factor);
    this.#show(around - ((around - this.view.from) * span) / this.#span, span);
  }

  #reveal(time, share) {
    if (time < this.view.from || time > this.view.to) this.#show(time - share * this.#span, this.#span);
  }

  #show(from, span) {
    span = this.#fitted(span);
    from = clamp(from, 0, this.report.seconds - span);
    this.view = { from, to: from + span };
    this.#repaint();
  }

  #repaint() {
    this.#stale = true;
    this.#refresh();
  }

  #refresh() {
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = null;
      if (this.#closing.signal.aborted) return;
      if (this.player.playing) this.#follow();
      this.#draw();
    });
  }

  /** Turns the page, or goes round the selection, as the playhead passes its end. */
  #follow() {
    const { time } = this.player;
    const passed = (end) => this.drawnTime < end && time >= end && time - end < 0.5;
    if (this.selection && passed(this.selection[1])) this.goTo(this.selection[0]);
    else if (passed(this.view.to)) this.#reveal(time, 0.02);
    this.#refresh();
  }

  #draw() {
    const { report, pictures, view, player, selection } = this;
    if (this.#stale) {
      this.#stale = false;
      this.map.paint(new Painter(this.map.canvas, report, pictures, 0, report.seconds));
      for (const lane of this.lanes) lane.paint(new Painter(lane.canvas, report, pictures, view.from, view.to));
    }
    const time = (this.drawnTime = player.time);
    const percent = (seconds) => `${(100 * seconds) / this.#span}%`;
    const write = (node, text) => node.textContent === text || (node.textContent = text);
    this.playhead.style.left = percent(time - view.from);
    this.band.hidden = !selection;
    if (selection) this.band.style.left = percent(selection[0] - view.from);
    if (selection) this.band.style.width = percent(selection[1] - selection[0]);
    Object.assign(this.stage, { ariaValueNow: time.toFixed(1), ariaValueText: clock(time) });
    write(this.now, clock(time, 1));
    write(this.playButton, player.playing ? "Pause" : "Play");
    const count = report.overlaps.length;
    write(this.place, this.#overlap === null ? counted(count, "overlap") : `${this.#overlap + 1} of ${count}`);
  }
}
