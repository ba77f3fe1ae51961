/** Draws on one canvas, whose width stands for the seconds from `from` to `to`. */
class Painter {
  static TICKS = [0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600];
  static TURN_HEIGHT = 5;

  constructor(canvas, report, pictures, from, to) {
    Object.assign(this, { report, pictures, from, to });
    ({ clientWidth: this.width, clientHeight: this.height } = canvas);
    canvas.width = Math.max(this.width * devicePixelRatio, 1);
    canvas.height = this.height * devicePixelRatio;
    this.context = canvas.getContext("2d");
    this.context.scale(devicePixelRatio, devicePixelRatio);
    const style = getComputedStyle(canvas);
    this.theme = (name) => style.getPropertyValue(`--${name}`).trim();
    this.context.font = `11px ${style.fontFamily}`;
  }

  x(time) {
    return ((time - this.from) / (this.to - this.from)) * this.width;
  }

  /** The whole recording: who talks when, and which part of it is in view. */
  map(view) {
    const { tracks, overlaps } = this.report;
    const people = tracks.filter((track) => !isRest(track));
    this.#spans([[this.from, this.to]], this.theme("well"), 0, this.height);
    if (!people.length) this.#waveform(0, this.report.neutral, 3, this.height - 6);
    const row = (this.height - 10) / people.length;
    people.forEach((track, at) =>
      this.#spans(this.#turnsOf(track), track.colour, 3 + at * row, Math.max(row - 1, 1)),
    );
    this.#spans(overlaps, this.theme("overlap"), this.height - 6, 3);
    const outside = [[this.from, view.from], [view.to, this.to]];
    this.#spans(outside, this.theme("card"), 0, this.height, 0.55);
    this.context.strokeStyle = this.theme("ink");
    const [left, right] = [this.x(view.from), this.x(view.to)];
    if (right - left < this.width - 1) this.context.strokeRect(left, 0.5, right - left, this.height - 1);
  }

  ruler() {
    const least = (80 * (this.to - this.from)) / this.width;
    const step = Painter.TICKS.find((tick) => tick >= least) ?? Painter.TICKS.at(-1);
    this.#spans(this.report.overlaps, this.theme("overlap"), this.height - 4, 4);
    this.context.fillStyle = this.theme("quiet");
    for (let tick = Math.floor(this.from / step); tick * step < this.to; tick++) {
      const x = Math.round(this.x(tick * step));
      this.context.fillRect(x, 4, 1, this.height - 4);
      this.context.fillText(clock(tick * step, step < 0.1 ? 2 : step < 1 ? 1 : 0), x + 5, 14);
    }
  }

  /** Lane 0 is the mixture, which has no `track`. */
  lane(lane, track) {
    const colour = track?.colour ?? this.report.neutral;
    const split = Math.round(this.height * 0.38);
    const top = Painter.TURN_HEIGHT + 2;
    this.#spans(this.report.overlaps, this.theme("overlap"), 0, split, track ? 0.09 : 0.22);
    if (track) this.#spans(this.#turnsOf(track), colour, 0, Painter.TURN_HEIGHT);
    this.#waveform(lane, colour, top, split - top - 1);
    this.#spectrogram(lane, colour, split, this.height - split);
  }

  /** Stretches that the user has named. */
  marks(marks) {
    const { context } = this;
    for (const { name, start, end } of marks) {
      const left = Math.max(this.x(start), 0);
      this.#spans([[start, end]], this.theme("accent"), 0, 16);
      context.save();
      context.beginPath();
      context.rect(left, 0, this.x(end) - left, 16);
      context.clip();
      Object.assign(context, { fillStyle: this.theme("on-accent"), textBaseline: "middle" });
      context.fillText(name, left + 5, 8);
      context.restore();
    }
  }

  /** The mixture's spectrogram, with each region outlined, and tinted as the track that got it. */
  regions() {
    const { regions, tracks, neutral } = this.report;
    const { start, frameSeconds, labels, owners, bandOfRow } = regions;
    const { context } = this;
    this.#spectrogram(0, neutral, 0, this.height);
    const row = this.height / bandOfRow.length;
    const edges = new Path2D();
    const areas = tracks.map(() => new Path2D());
    labels.forEach((frame, at) => {
      const [left, right] = [at, at + 1].map((n) => Math.round(this.x(start + n * frameSeconds)));
      if (right < 0 || left > this.width) return;
      for (let low = 0, high = 1; low < bandOfRow.length; low = high++) {
        const band = bandOfRow[low];
        while (bandOfRow[high] === band) high++;
        const [bottom, top] = [low, high].map((n) => Math.round(this.height - n * row));
        areas[owners[frame[band]]]?.rect(left, top, right - left, bottom - top);
        if (at && labels[at - 1][band] !== frame[band]) edges.rect(left, top, 1, bottom - top);
        if (low && frame[bandOfRow[low - 1]] !== frame[band]) edges.rect(left, bottom, right - left, 1);
      }
    });
    context.globalAlpha = 0.5;
    areas.forEach((area, at) => {
      context.fillStyle = tracks[at].colour;
      context.fill(area);
    });
    context.fillStyle = this.theme("ink");
    context.fill(edges);
  }

  #turnsOf(track) {
    const index = this.report.tracks.indexOf(track);
    return this.report.turns.filter(([owner]) => owner === index).map((turn) => turn.slice(1));
  }

  #spans(spans, colour, top, height, opacity = 1) {
    Object.assign(this.context, { fillStyle: colour, globalAlpha: opacity });
    for (const [start, end] of spans) {
      if (end <= this.from || start >= this.to) continue;
      this.context.fillRect(this.x(start), top, Math.max(this.x(end) - this.x(start), 0.5), height);
    }
    this.context.globalAlpha = 1;
  }

  #waveform(lane, colour, top, height) {
    const heights = new Float32Array(this.context.canvas.width);
    for (const { tile, start, end } of this.pictures.between(this.from, this.to)) {
      const peaks = this.pictures.peaks(tile, lane);
      const left = this.x(start) * devicePixelRatio;
      const step = (this.x(end) * devicePixelRatio - left) / peaks.length;
      const last = Math.min((heights.length - left) / step, peaks.length);
      for (let at = Math.max(Math.floor(-left / step), 0); at < last; at++) {
        const stop = Math.min(left + (at + 1) * step, heights.length);
        for (let x = Math.max(Math.floor(left + at * step), 0); x < stop; x++) {
          heights[x] = Math.max(heights[x], peaks[at]);
        }
      }
    }
    this.context.fillStyle = colour;
    heights.forEach((peak, x) => {
      const size = Math.max(peak * height, 0.6);
      this.context.fillRect(x / devicePixelRatio, top + (height - size) / 2, 1 / devicePixelRatio, size);
    });
  }

  #spectrogram(lane, colour, top, height) {
    const { context, report } = this;
    context.imageSmoothingQuality = "high";
    for (const { tile, start, end } of this.pictures.between(this.from, this.to)) {
      const image = this.pictures.spectrogram(tile, lane, this.theme("card"), colour, this.theme("ink"));
      const [left, right] = [start, end].map((time) => Math.round(this.x(time)));
      if (image) context.drawImage(image, left, top, right - left, height);
    }
    if (lane) return;
    Object.assign(context, { fillStyle: this.theme("ink"), strokeStyle: this.theme("card") });
    Object.assign(context, { textBaseline: "middle", lineWidth: 3, lineJoin: "round" });
    for (const [hertz, label] of [[300, "300 Hz"], [1000, "1 kHz"], [3000, "3 kHz"]]) {
      const row = report.centres.findIndex((centre) => centre >= hertz);
      const y = top + height * (1 - row / report.centres.length);
      context.strokeText(label, 5, y);
      context.fillText(label, 5, y);
    }
    context.lineWidth = 1;
  }
}
