// The canvas: panning, zooming, and drawing marks over the tiles.

/** @typedef {import("./server.js").Vec3} Vec3 */
/** @typedef {import("./tiles.js").Tiles} Tiles */
/** @typedef {{right: number[], down: number[], up: number[], extent: number[] | null, heights: number[]}} Layout */
/** The middle of the view on the page, and the game units in a CSS pixel. @typedef {{left: number, top: number, pixel: number}} View */
/**
 * A line through points, or a dot at each. A line that `fades` is dotted where it leaves the heights on show. With a
 * `figure`, each two points are the ends of a line, or the corners of a box or of the box round a circle.
 * @typedef {{points: Vec3[], colour: string, figure?: "line" | "box" | "circle", width?: number, dashed?: boolean, fades?: boolean, dot?: number, labels?: string[]}} Mark
 */

const NIGHT = "#11161d";
const QUIET = "#93a0b2";
/** A press that moves less than this many pixels is a click. */
const CLICK_SLACK = 4;
const MOST_LABELS = 60;
/** The least that is framed round a path, in game units. */
const LEAST_FRAME = 60;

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
  onMove = () => {};

  /** @type {Tiles | undefined} */
  #tiles;
  /** Shown until their replacement is whole. @type {Tiles | undefined} */
  #oldTiles;
  #canvas;
  #context;
  /** @type {View} */
  #view = { left: 0, top: 0, pixel: 1 };
  /** In CSS pixels, as of the last frame. Asking the canvas for every point is slow. */
  #size = { width: 0, height: 0 };
  #frame = 0;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#canvas = canvas;
    this.#context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    new ResizeObserver(() => this.redraw()).observe(canvas);
    canvas.addEventListener("wheel", (event) => this.#turnWheel(event), { passive: false });

    let travelled = 0;
    canvas.addEventListener("pointerdown", (event) => {
      travelled = 0;
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (event.buttons & 1) {
        travelled += Math.hypot(event.movementX, event.movementY);
        const { left, top, pixel } = this.#view;
        this.view = { left: left - event.movementX * pixel, top: top - event.movementY * pixel, pixel };
      }
      this.onHover(...this.#placeUnder(event));
    });
    canvas.addEventListener("click", (event) => {
      // The second half of a double click would set the other end too.
      if (event.detail < 2 && travelled < CLICK_SLACK) this.onClick(...this.#placeUnder(event));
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

  get view() {
    return this.#view;
  }

  set view({ left, top, pixel }) {
    this.#view = { left, top, pixel: Math.min(Math.max(pixel, 0.002), 500) };
    this.onMove();
    this.redraw();
  }

  fit() {
    this.view = this.#viewOf(this.layout.extent ?? [-512, -512, 512, 512], 1.1);
  }

  /** Shows those of `points` that are near the map, no smaller than the whole map does. @param {Vec3[]} points */
  frame(points) {
    const places = points.map((point) => this.placeOf(point)).filter((place) => this.#isNearMap(place));
    if (places.length === 0) return;
    const [lefts, tops] = [0, 1].map((axis) => places.map((place) => place[axis]).sort((a, b) => a - b));
    const view = this.#viewOf([lefts[0], tops[0], lefts[lefts.length - 1], tops[tops.length - 1]], 1.4);
    this.fit();
    const pixel = Math.max(view.pixel, LEAST_FRAME / this.#canvas.clientHeight);
    if (pixel < this.#view.pixel) this.view = { ...view, pixel };
  }

  /** Moves to a point that is out of view, unless it is far from the map. @param {Vec3} point */
  reveal(point) {
    const [[x, y], place] = [this.#onScreen(point), this.placeOf(point)];
    const isInView = x > 0 && y > 0 && x < this.#size.width && y < this.#size.height;
    if (!isInView && this.#isNearMap(place)) this.view = { ...this.#view, left: place[0], top: place[1] };
  }

  /** @param {number} factor Of the size of a pixel. @param {number[]} [about] The place that stays still. */
  zoom(factor, [left, top] = [this.#view.left, this.#view.top]) {
    const before = this.#view;
    this.view = { ...before, pixel: before.pixel * factor };
    const { pixel } = this.#view;
    const ratio = pixel / before.pixel;
    this.view = { left: left + (before.left - left) * ratio, top: top + (before.top - top) * ratio, pixel };
  }

  /** @param {number[]} box @param {number} room @returns {View} */
  #viewOf([left, top, right, bottom], room) {
    const pixel = room * Math.max((right - left) / this.#canvas.clientWidth, (bottom - top) / this.#canvas.clientHeight);
    return { left: (left + right) / 2, top: (top + bottom) / 2, pixel };
  }

  /** @param {number[]} place */
  #isNearMap([x, y]) {
    const [left, top, right, bottom] = this.layout.extent ?? [-Infinity, -Infinity, Infinity, Infinity];
    const slack = Math.max(right - left, bottom - top);
    return x > left - slack && x < right + slack && y > top - slack && y < bottom + slack;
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
  #turnWheel(event) {
    event.preventDefault();
    this.zoom(1.002 ** (event.deltaY * (event.deltaMode ? 30 : 1)), this.#placeUnder(event));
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
      if (mark.figure) this.#drawFigures(mark);
      else if (mark.dot) this.#drawDots(mark, mark.dot);
      else if (mark.fades) this.#drawFading(mark);
      else this.#drawLine(mark, [mark.points]);
    }
    this.#drawScale();
    canvas.setAttribute("aria-busy", String(!complete));
    if (complete && hadOld) this.redraw();
  }

  /** @param {Mark} mark */
  #drawFigures({ points, figure, colour, width = 1.5 }) {
    const [context, size] = [this.#context, this.#size];
    context.beginPath();
    for (let index = 0; index < points.length; index += 2) {
      const [[x, y], [toX, toY]] = [this.#onScreen(points[index]), this.#onScreen(points[index + 1])];
      if (Math.max(x, toX) < 0 || Math.max(y, toY) < 0 || Math.min(x, toX) > size.width || Math.min(y, toY) > size.height) continue;
      const radius = Math.abs(toX - x) / 2;
      if (figure === "line") {
        context.moveTo(x, y);
        context.lineTo(toX, toY);
      } else if (figure === "circle" && radius > 2) {
        context.moveTo((x + toX) / 2 + radius, (y + toY) / 2);
        context.arc((x + toX) / 2, (y + toY) / 2, radius, 0, 2 * Math.PI);
      } else {
        context.rect(x, y, toX - x, toY - y);
      }
    }
    this.#stroke(colour, width);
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
