/**
 * Plays several files as one. They are streamed by audio elements, since a page on disk may not
 * read files itself, and an hour of samples would not fit in it. All of them play all the time,
 * so that solo and mute are instant.
 */
class Player {
  static MOST_DRIFT_SECONDS = 0.04;
  static SETTLING_MS = 2000;

  playing = false;
  #time = 0;
  #running = false;
  #started = 0;
  #settling = Player.SETTLING_MS;

  constructor(sources, seconds, { changed, failed }) {
    this.seconds = seconds;
    this.changed = changed;
    this.elements = sources.map((src, index) =>
      element("audio", {
        src,
        preload: "metadata",
        error: () => {
          failed(index);
          this.#startIfReady();
        },
        loadedmetadata: () => this.seek(this.time),
        seeked: () => this.#startIfReady(),
        canplay: () => this.#startIfReady(),
        ended: () => this.#stopAt(seconds),
        timeupdate: () => this.#keepTogether(),
        // The system may pause them too, as when headphones are pulled out.
        pause: ({ target }) => this.#running && target.paused && !target.ended && this.pause(),
      }),
    );
  }

  get time() {
    return this.#running ? (this.#sound[0]?.currentTime ?? this.#time) : this.#time;
  }

  get #sound() {
    return this.elements.filter((audio) => !audio.error);
  }

  play() {
    this.playing = true;
    this.#settling = Player.SETTLING_MS;
    this.seek(this.time < this.seconds - 0.01 ? this.time : 0);
  }

  pause() {
    this.#stopAt(this.time);
  }

  /** All stop, seek, and start again only when the last is ready: that keeps them in step. */
  seek(time) {
    this.#halt(time);
    if (this.#time === this.seconds) this.playing = false;
    for (const audio of this.#sound) audio.currentTime = this.#time;
    this.#startIfReady();
    this.changed();
  }

  hear(audible) {
    this.elements.forEach((audio, index) => (audio.muted = !audible[index]));
  }

  close() {
    this.pause();
    for (const audio of this.elements) {
      audio.removeAttribute("src");
      audio.load();
    }
  }

  #halt(time) {
    this.#time = clamp(time, 0, this.seconds);
    this.#running = false;
    for (const audio of this.elements) audio.pause();
  }

  #stopAt(time) {
    this.#halt(time);
    this.playing = false;
    this.changed();
  }

  #startIfReady() {
    const ready = (audio) => !audio.seeking && audio.readyState >= audio.HAVE_FUTURE_DATA;
    if (!this.playing || this.#running || !this.#sound.every(ready)) return;
    if (!this.#sound.length) return this.pause();
    this.#running = true;
    this.#started = performance.now();
    // A pause or a seek that comes first makes play() fail, harmlessly.
    for (const audio of this.#sound) audio.play().catch(() => {});
  }

  /** Each correction is heard as a gap, so they grow rarer on a machine that cannot keep up. */
  #keepTogether() {
    if (!this.#running || performance.now() - this.#started < this.#settling) return;
    const { time } = this;
    const astray = (audio) => !audio.muted && Math.abs(audio.currentTime - time) > Player.MOST_DRIFT_SECONDS;
    if (!this.#sound.some(astray)) return;
    this.#settling *= 2;
    this.seek(time);
  }
}
