/** One row of the timeline: its heading, and a canvas that `paint` fills through a Painter. */
class Lane {
  constructor(kind, paint, heading, colour = null, transcript = null) {
    this.paint = paint;
    this.canvas = element("canvas", { "aria-hidden": true });
    this.plot = element("div", { class: "plot" }, this.canvas);
    this.row = element(
      "div",
      { class: `lane ${kind}` },
      element("div", { class: "head" }, ...heading),
      this.plot,
      transcript && element("p", { class: "transcript" }, `“${transcript}”`),
    );
    if (colour) this.row.style.setProperty("--colour", colour);
  }

  /** How far along the plot a pointer is, from 0 to 1. */
  share({ clientX }) {
    const { left, width } = this.plot.getBoundingClientRect();
    return clamp((clientX - left) / width, 0, 1);
  }

  /** Calls `dragged(from, to, ended)` with shares, as a pointer goes down, moves and comes up. */
  onDrag(dragged) {
    let from = null;
    const moved = (ended) => (event) => {
      if (from !== null) dragged(from, this.share(event), ended);
      if (ended) from = null;
    };
    this.plot.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      this.plot.setPointerCapture(event.pointerId);
      from = this.share(event);
    });
    this.plot.addEventListener("pointermove", moved(false));
    this.plot.addEventListener("pointerup", moved(true));
    this.plot.addEventListener("pointercancel", () => (from = null));
  }
}

const laneName = (name) => element("h2", { class: "name" }, name);
const laneNote = (note) => element("p", { class: "note" }, note);

/** A track's lane, with its talk time, solo and mute. With `rename`, its name can be edited. */
class TrackLane extends Lane {
  constructor(report, index, { changed, rename }) {
    const track = report.tracks[index];
    const share = `${Math.round((100 * track.talk) / report.seconds)}%`;
    const toggles = ["Solo", "Mute"].map((text) =>
      button(text, () => this.toggle(text.toLowerCase()), { "aria-pressed": false }),
    );
    const name = rename && !isRest(track) ? element("input", { class: "name" }) : laneName(track.name);
    const talk = isRest(track)
      ? [laneNote("Everything else")]
      : [laneNote(`Talks ${lasting(track.talk)} · ${share}`), element("div", { class: "share" })];
    const refusal = element("p", { class: "problem", role: "alert" });
    const heading = [name, refusal, ...talk, element("div", { class: "row" }, ...toggles)];
    super("track", (painter) => painter.lane(index + 1, track), heading, track.colour, track.transcript);
    Object.assign(this, { track, changed, name, buttons: { solo: toggles[0], mute: toggles[1] } });
    this.row.style.setProperty("--share", share);
    this.#showName();
    name.addEventListener("change", async () => {
      const wanted = name.value.trim();
      try {
        await rename(index, wanted);
        track.name = wanted;
        refusal.textContent = "";
      } catch (error) {
        refusal.textContent = error.message;
      }
      this.#showName();
    });
  }

  is(which) {
    return this.buttons[which].getAttribute("aria-pressed") === "true";
  }

  set(which, on) {
    this.buttons[which].setAttribute("aria-pressed", on);
  }

  toggle(which) {
    this.set(which, !this.is(which));
    if (this.is(which)) this.set(which === "solo" ? "mute" : "solo", false);
    this.changed();
  }

  #showName() {
    const { name } = this.track;
    if (this.name.matches("input")) {
      Object.assign(this.name, { value: name, title: "Type to rename", ariaLabel: `Rename ${name}` });
    }
    this.buttons.solo.ariaLabel = `Solo ${name}`;
    this.buttons.mute.ariaLabel = `Mute ${name}`;
  }
}
