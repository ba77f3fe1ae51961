/** A report's tiles, decoded when first seen, on one scale for every lane and the whole length. */
class Pictures {
  static MOST_KEPT = 24;
  /** With more columns than this in view, the coarse tiles are drawn. */
  static MOST_FINE_COLUMNS = 8192;

  #decoded = new Map();
  #loading = 0;

  /** `loaded` is called when the spectrograms that were asked for are ready to draw. */
  constructor(report, loaded) {
    this.report = report;
    this.loaded = loaded;
    // One clap or dropped microphone must not flatten all the rest, so the loudest tenth may clip.
    const sorted = (part) => report.tiles.map((tile) => tile[part]).sort((a, b) => b - a);
    const [tops, peaks, tenth] = [sorted("top"), sorted("peak"), Math.floor(report.tiles.length / 10)];
    this.top = Math.max(tops[tenth], tops[0] - 18);
    this.peak = Math.max(peaks[tenth], peaks[0] / 8);
  }

  /** The tiles that show these seconds, each with its own `start` and `end`. */
  between(from, to) {
    const { columnSeconds, coarse, tiles } = this.report;
    const scale = (to - from) / columnSeconds > Pictures.MOST_FINE_COLUMNS ? coarse : 1;
    const seconds = scale * columnSeconds;
    return tiles
      .filter((tile) => tile.scale === scale)
      .map((tile) => ({ tile, start: tile.first * seconds, end: (tile.first + tile.width) * seconds }))
      .filter(({ start, end }) => start < to && end > from);
  }

  /** One lane's waveform in a tile, from 0 to 1. */
  peaks(tile, lane) {
    const count = tile.width * this.report.peaksPerColumn;
    return this.#decode(tile).peaks.subarray(lane * count, (lane + 1) * count);
  }

  /** One lane's spectrogram in a tile, coloured from `background` through `colour` to `ink`. */
  spectrogram(tile, lane, background, colour, ink) {
    const { shades, coloured } = this.#decode(tile);
    const key = [lane, background, colour].join();
    if (shades && !coloured.has(key)) {
      const ramp = this.#ramp(tile, background, colour, ink);
      const image = new ImageData(tile.width, this.report.centres.length);
      const pixels = new Uint32Array(image.data.buffer);
      const first = lane * pixels.length;
      for (let at = 0; at < pixels.length; at++) pixels[at] = ramp[shades[4 * (first + at)]];
      const canvas = element("canvas", { width: image.width, height: image.height });
      canvas.getContext("2d").putImageData(image, 0, 0);
      coloured.set(key, canvas);
    }
    return coloured.get(key);
  }

  #ramp(tile, ...colours) {
    const [low, middle, high] = colours.map((hex) => hex.match(/\w\w/g).map((x) => parseInt(x, 16)));
    const quieter = (this.top - tile.top) / this.report.rangeDb;
    const bytes = new Uint8ClampedArray(4 * 256).fill(255);
    for (let shade = 0; shade < 256; shade++) {
      const level = clamp(shade / 255 - quieter, 0, 1) ** 1.3;
      const [from, to, share] = level < 0.5 ? [low, middle, 2 * level] : [middle, high, 2 * level - 1];
      bytes.set(from.map((value, channel) => value + share * (to[channel] - value)), 4 * shade);
    }
    return new Uint32Array(bytes.buffer);
  }

  #decode(tile) {
    const decoded = this.#decoded.get(tile) ?? this.#decodeAnew(tile);
    // A map keeps its order, so the first is the one that has gone unseen the longest.
    this.#decoded.delete(tile);
    this.#decoded.set(tile, decoded);
    if (this.#decoded.size > Pictures.MOST_KEPT) this.#decoded.delete(this.#decoded.keys().next().value);
    return decoded;
  }

  #decodeAnew(tile) {
    const bytes = atob(tile.peaks);
    const gain = tile.peak / this.peak;
    const sizes = Array.from({ length: 256 }, (_, byte) => Math.min(gain * (byte / 255) ** 2, 1));
    const peaks = new Float32Array(bytes.length);
    for (let at = 0; at < peaks.length; at++) peaks[at] = sizes[bytes.charCodeAt(at)];
    const decoded = { peaks, shades: null, coloured: new Map() };
    const load = ({ target: image }) => {
      const canvas = element("canvas", { width: image.width, height: image.height });
      const context = canvas.getContext("2d", { willReadFrequently: true });
      context.drawImage(image, 0, 0);
      decoded.shades = context.getImageData(0, 0, image.width, image.height).data;
      if (--this.#loading === 0) this.loaded();
    };
    this.#loading++;
    element("img", { load, src: `data:image/jpeg;base64,${tile.spectrograms}` });
    return decoded;
  }
}
