// The map's picture, fetched in squares at the scale that is on screen.

import { data } from "./server.js";

const PIXELS = 256;
const KEPT = 400;
const IN_FLIGHT = 4;
/** How many coarser levels may stand in for a tile that has not come. */
const STAND_INS = 6;
const RETRY_MS = 2000;
/** Not the colour of the background, since a hole there means that the map has none. */
const FAILED = "#3b2226";

/** @typedef {{level: number, column: number, row: number}} Key */

/** The side of a tile, in game units. @param {number} level */
const sideAt = (level) => PIXELS * 2 ** level;

export class Tiles {
  /** Null marks a tile that failed, until it is tried again. Oldest first. @type {Map<string, ImageBitmap | null>} */
  #images = new Map();
  /** @type {Set<string>} */
  #loading = new Set();
  #abort = new AbortController();
  #query;
  #extent;
  #changed;

  /**
   * @param {import("./server.js").Query} query
   * @param {number[]} extent Left, top, right and bottom.
   * @param {(error?: unknown) => void} changed
   */
  constructor(query, extent, changed) {
    this.#query = query;
    this.#extent = extent;
    this.#changed = changed;
  }

  close() {
    this.#abort.abort();
  }

  /**
   * Draws what it has of a window, and asks for the rest.
   * @param {CanvasRenderingContext2D} context
   * @param {number} left
   * @param {number} top
   * @param {number} pixel Game units.
   * @returns {boolean} Whether nothing is missing.
   */
  draw(context, left, top, pixel) {
    const level = Math.round(Math.log2(pixel));
    const side = sideAt(level);
    const [west, north, east, south] = this.#extent;
    const right = Math.min(east, left + context.canvas.width * pixel);
    const bottom = Math.min(south, top + context.canvas.height * pixel);
    // Whole pixels, or seams would show.
    const x = (/** @type {number} */ column) => Math.round((column * side - left) / pixel);
    const y = (/** @type {number} */ row) => Math.round((row * side - top) / pixel);
    let complete = true;
    for (let row = Math.floor(Math.max(top, north) / side); row * side < bottom; row++) {
      for (let column = Math.floor(Math.max(left, west) / side); column * side < right; column++) {
        const key = { level, column, row };
        if (!this.#images.has(JSON.stringify(key))) {
          complete = false;
          this.#fetch(key);
        }
        /** @type {[number, number, number, number]} */
        const box = [x(column), y(row), x(column + 1) - x(column), y(row + 1) - y(row)];
        if (this.#images.get(JSON.stringify(key)) === null) {
          complete = false;
          context.fillStyle = FAILED;
          context.fillRect(...box);
        }
        this.#drawBest(context, key, box);
      }
    }
    return complete;
  }

  /** @param {CanvasRenderingContext2D} context @param {Key} key @param {[number, number, number, number]} box */
  #drawBest(context, { level, column, row }, box) {
    for (let up = 0; up <= STAND_INS; up++) {
      const name = JSON.stringify({ level: level + up, column: column >> up, row: row >> up });
      const image = this.#images.get(name);
      if (!image) continue;
      this.#images.delete(name);
      this.#images.set(name, image);
      const [part, mask] = [PIXELS >> up, (1 << up) - 1];
      context.drawImage(image, (column & mask) * part, (row & mask) * part, part, part, ...box);
      return;
    }
  }

  /** @param {Key} key */
  async #fetch(key) {
    const name = JSON.stringify(key);
    if (this.#loading.has(name) || this.#loading.size >= IN_FLIGHT || this.#abort.signal.aborted) return;
    this.#loading.add(name);
    const side = sideAt(key.level);
    const query = { ...this.#query, left: key.column * side, top: key.row * side, pixel: side / PIXELS };
    let failure;
    try {
      const response = await data("tile", query, this.#abort.signal);
      this.#images.set(name, await createImageBitmap(await response.blob()));
    } catch (error) {
      this.#images.set(name, null);
      failure = error;
      setTimeout(() => {
        this.#images.delete(name);
        if (!this.#abort.signal.aborted) this.#changed();
      }, RETRY_MS);
    }
    this.#loading.delete(name);
    if (this.#images.size > KEPT) this.#images.delete([...this.#images.keys()][0]);
    if (!this.#abort.signal.aborted) this.#changed(failure);
  }
}
