// The canvas: panning, zooming, and drawing marks over the tiles.

/** @typedef {import("./server.js").Vec3} Vec3 */
/** @typedef {import("./tiles.js").Tiles} Tiles */
/** @typedef {{right: number[], down: number[], up: number[], extent: number[] | null, heights: number[]}} Layout */
/**
 * A line through points, or a dot at each. A line that `fades` is dotted where it leaves the heights on show.
 * @typedef {{points: Vec3[], colour: string, width?: number, dashed?: boolean, fades?: boolean, dot?: number, labels?: string[]}} Mark
 */

const NIGHT = "#11161d";
const QUIET = "#93a0b2";
/** A press that moves less than this many pixels is a click. */
const CLICK_SLACK = 4;
const MOST_LABELS = 60;

export class Scene {
  /** @type {Layout} */
  layout = { right: [1, 0, 0], down: [0, 0, 1], up: [0, 1, 0], extent: null, heights: [0, 0] };
  /** Drawn in order. @type {Map<string, Mark[]>} */
  marks = new Map();
  /** The lowest and the highest that the tiles show. */
  heights = [-Infinity, Infinity];
  /** @type {(left: number, top: number) => void} */
  onClick = () => {};
  /** @type {(left: number, top: number) => void} */
  onHover = () => {};

  /** @type {Tiles | undefined} */
  #tiles;
  /** Shown until their replacement is whole. @type {Tiles | undefined} */
  #oldTiles;
  #canvas;
  #context;
  /** The middle of the view on the page, and the game units in a CSS pixel. */
  #view = { left: 0, top: 0, pixel: 1 };
  /** In CSS pixels, as of the last frame. Asking the canvas for every point is slow. */
  #size = { width: 0, height: 0 };
  #frame = 0;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#canvas = canvas;
    this.#context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    new ResizeObserver(() => this.redraw()).observe(canvas);
    canvas.addEventListener("wheel", (event) => this.#zoom(event), { passive: false });

    let travelled = 0;
    canvas.addEventListener("pointerdown", (event) => {
      travelled = 0;
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (event.buttons & 1) {
        travelled += Math.hypot(event.movementX, event.movementY);
        this.#view.left -= event.movementX * this.#view.pixel;
        this.#view.top -= event.movementY * this.#view.pixel;
        this.redraw();
      }
      this.onHover(...this.#placeUnder(event));
    });
    canvas.addEventListener("pointerup", (event) => {
      if (event.button === 0 && travelled < CLICK_SLACK) this.onClick(...this.#placeUnder(event));
    });
  }

  /** Shows the whole of a new map. @param {Layout} layout */
  open(layout) {
    this.layout = layout;
    this.marks.clear();
    this.#tiles?.close();
    this.#tiles = this.#oldTiles = undefined;
    this.fit();
  }

  fit() {
    const [left, top, right, bottom] = this.layout.extent ?? [-512, -512, 512, 512];
    const pixel = 1.1 * Math.max((right - left) / this.#canvas.clientWidth, (bottom - top) / this.#canvas.clientHeight);
    this.#view = { left: (left + right) / 2, top: (top + bottom) / 2, pixel };
    this.redraw();
  }

  /** @param {Vec3} point */
  centre(point) {
    [this.#view.left, this.#view.top] = this.placeOf(point);
    this.redraw();
  }

  /** @param {Tiles} tiles */
  show(tiles) {
    this.#tiles?.close();
    this.#oldTiles ??= this.#tiles;
    this.#tiles = tiles;
    this.redraw();
  }

  /** The game's point at a place on the page. @param {number} left @param {number} top @param {number} height */
  point(left, top, height) {
    const { right, down, up } = this.layout;
    const [x, y, z] = [0, 1, 2].map((axis) => right[axis] * left + down[axis] * top + up[axis] * height);
    return { x: Number(x.toFixed(2)), y: Number(y.toFixed(2)), z: Number(z.toFixed(2)) };
  }

  /** The reverse of `point`. @param {Vec3} point @returns {[number, number, number]} */
  placeOf({ x, y, z }) {
    const { right, down, up } = this.layout;
    const along = (/** @type {number[]} */ axis) => x * axis[0] + y * axis[1] + z * axis[2];
    return [along(right), along(down), along(up)];
  }

  redraw() {
    this.#canvas.setAttribute("aria-busy", "true");
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.#draw());
  }

  /** @param {MouseEvent} event @returns {[number, number]} */
  #placeUnder({ offsetX, offsetY }) {
    const { left, top, pixel } = this.#view;
    return [left + (offsetX - this.#canvas.clientWidth / 2) * pixel, top + (offsetY - this.#canvas.clientHeight / 2) * pixel];
  }

  /** @param {WheelEvent} event */
  #zoom(event) {
    event.preventDefault();
    const [left, top] = this.#placeUnder(event);
    const view = this.#view;
    const pixel = Math.min(Math.max(view.pixel * 1.002 ** (event.deltaY * (event.deltaMode ? 30 : 1)), 0.002), 500);
    const ratio = pixel / view.pixel;
    this.#view = { left: left + (view.left - left) * ratio, top: top + (view.top - top) * ratio, pixel };
    this.redraw();
  }

  /** @param {Vec3} point @returns {[number, number]} */
  #onScreen(point) {
    const [place, { left, top, pixel }] = [this.placeOf(point), this.#view];
    return [(place[0] - left) / pixel + this.#size.width / 2, (place[1] - top) / pixel + this.#size.height / 2];
  }

  #draw() {
    const [canvas, context, { left, top, pixel }] = [this.#canvas, this.#context, this.#view];
    this.#size = { width: canvas.clientWidth, height: canvas.clientHeight };
    // Setting the size also clears it.
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const [west, north] = [left - (canvas.clientWidth / 2) * pixel, top - (canvas.clientHeight / 2) * pixel];
    const hadOld = this.#oldTiles;
    this.#oldTiles?.draw(context, west, north, pixel / devicePixelRatio);
    const complete = this.#tiles?.draw(context, west, north, pixel / devicePixelRatio) ?? true;
    if (complete) this.#oldTiles = undefined;

    context.scale(devicePixelRatio, devicePixelRatio);
    context.lineJoin = context.lineCap = "round";
    context.font = "12px system-ui, sans-serif";
    for (const mark of [...this.marks.values()].flat()) {
      if (mark.dot) this.#drawDots(mark, mark.dot);
      else if (mark.fades) this.#drawFading(mark);
      else this.#drawLine(mark, [mark.points]);
    }
    this.#drawScale();
    canvas.setAttribute("aria-busy", String(!complete));
    if (complete && hadOld) this.redraw();
  }

  /** @param {Mark} mark */
  #drawFading(mark) {
    const [low, high] = this.heights;
    const shown = mark.points.slice(1).flatMap((to, index) => {
      const from = mark.points[index];
      const [start, end] = [from, to].map((point) => this.placeOf(point)[2]);
      if (Math.max(start, end) < low || Math.min(start, end) > high) return [];
      /** @param {number} height */
      const at = (height) => {
        const share = (Math.min(Math.max(height, low), high) - start) / (end - start);
        return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share, z: from.z + (to.z - from.z) * share };
      };
      return [start === end ? [from, to] : [at(start), at(end)]];
    });
    this.#drawLine({ ...mark, width: 2, dashed: true }, [mark.points]);
    this.#drawLine(mark, shown);
  }

  /** @param {Mark} mark @param {Vec3[][]} pieces */
  #drawLine({ colour, width = 1.5, dashed = false }, pieces) {
    const context = this.#context;
    context.beginPath();
    for (const points of pieces) {
      let last = [Infinity, Infinity];
      points.forEach((point, index) => {
        const at = this.#onScreen(point);
        // From afar, most points of a long route fall on one pixel.
        if (Math.abs(at[0] - last[0]) + Math.abs(at[1] - last[1]) < 1.5 && index < points.length - 1) return;
        if (index === 0) context.moveTo(...at);
        else context.lineTo(...at);
        last = at;
      });
    }
    context.setLineDash(dashed ? [2, 3 + 2 * width] : []);
    this.#stroke(`${NIGHT}b0`, width + 2.5);
    this.#stroke(colour, width);
    context.setLineDash([]);
  }

  /** @param {Mark} mark @param {number} radius */
  #drawDots({ points, colour, labels }, radius) {
    const context = this.#context;
    const dots = points.map((point, index) => ({ at: this.#onScreen(point), label: labels?.[index] }));
    const shown = dots.filter(({ at: [x, y] }) => x > 0 && y > 0 && x < this.#size.width && y < this.#size.height);
    context.fillStyle = colour;
    if (shown.length > 20 * MOST_LABELS) {
      for (const { at } of shown) context.fillRect(at[0] - 0.75, at[1] - 0.75, 1.5, 1.5);
      return;
    }
    for (const { at: [x, y], label } of shown) {
      context.beginPath();
      context.arc(x, y, radius, 0, 2 * Math.PI);
      this.#stroke(NIGHT, 3);
      context.fill();
      if (label && shown.length <= MOST_LABELS) {
        context.strokeText(label, x + radius + 5, y + 4);
        context.fillText(label, x + radius + 5, y + 4);
      }
    }
  }

  /** A bar of 1, 2 or 5 times a power of ten. */
  #drawScale() {
    const most = 140 * this.#view.pixel;
    const power = 10 ** Math.floor(Math.log10(most));
    const length = power * ([5, 2].find((step) => step * power <= most) ?? 1);
    const [context, y] = [this.#context, this.#canvas.clientHeight - 16];
    context.beginPath();
    context.moveTo(16, y);
    context.lineTo(16 + length / this.#view.pixel, y);
    this.#stroke(NIGHT, 5);
    const label = `${Number(length.toPrecision(1))} units`;
    context.strokeText(label, 16, y - 8);
    this.#stroke(QUIET, 2);
    context.fillStyle = QUIET;
    context.fillText(label, 16, y - 8);
  }

  /** @param {string} colour @param {number} width */
  #stroke(colour, width) {
    this.#context.strokeStyle = colour;
    this.#context.lineWidth = width;
    this.#context.stroke();
  }
}
