// The canvas: panning, zooming, and drawing marks over the tiles.

/** @typedef {import("./server.js").Vec3} Vec3 */
/** @typedef {import("./tiles.js").Tiles} Tiles */
/** @typedef {{right: number[], down: number[], up: number[], extent: number[] | null, heights: number[]}} Layout */
/**
 * A line through points, or a dot at each.
 * @typedef {{points: Vec3[], colour: string, width?: number, dashed?: boolean, dot?: number, labels?: string[]}} Mark
 */

const NIGHT = "#11161d";
/** A press that moves less than this many pixels is a click. */
const CLICK_SLACK = 4;
const MOST_LABELS = 60;

export class Scene {
  /** @type {Layout} */
  layout = { right: [1, 0, 0], down: [0, 0, 1], up: [0, 1, 0], extent: null, heights: [0, 0] };
  /** Drawn in order. @type {Map<string, Mark[]>} */
  marks = new Map();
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
      this.onHover(...this.#placeOf(event));
    });
    canvas.addEventListener("pointerup", (event) => {
      if (event.button === 0 && travelled < CLICK_SLACK) this.onClick(...this.#placeOf(event));
    });
  }

  /** Shows the whole of a new map. @param {Layout} layout */
  open(layout) {
    this.layout = layout;
    this.marks.clear();
    this.#tiles?.close();
    this.#tiles = this.#oldTiles = undefined;
    const [left, top, right, bottom] = layout.extent ?? [-512, -512, 512, 512];
    const pixel = 1.1 * Math.max((right - left) / this.#canvas.clientWidth, (bottom - top) / this.#canvas.clientHeight);
    this.#view = { left: (left + right) / 2, top: (top + bottom) / 2, pixel };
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

  redraw() {
    this.#canvas.setAttribute("aria-busy", "true");
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.#draw());
  }

  /** @param {MouseEvent} event @returns {[number, number]} */
  #placeOf({ offsetX, offsetY }) {
    const { left, top, pixel } = this.#view;
    return [left + (offsetX - this.#canvas.clientWidth / 2) * pixel, top + (offsetY - this.#canvas.clientHeight / 2) * pixel];
  }

  /** @param {WheelEvent} event */
  #zoom(event) {
    event.preventDefault();
    const [left, top] = this.#placeOf(event);
    const view = this.#view;
    const pixel = Math.min(Math.max(view.pixel * 1.002 ** (event.deltaY * (event.deltaMode ? 30 : 1)), 0.002), 500);
    const ratio = pixel / view.pixel;
    this.#view = { left: left + (view.left - left) * ratio, top: top + (view.top - top) * ratio, pixel };
    this.redraw();
  }

  /** @param {Vec3} point @returns {[number, number]} */
  #onScreen({ x, y, z }) {
    const along = (/** @type {number[]} */ axis) => x * axis[0] + y * axis[1] + z * axis[2];
    const { left, top, pixel } = this.#view;
    return [
      (along(this.layout.right) - left) / pixel + this.#canvas.clientWidth / 2,
      (along(this.layout.down) - top) / pixel + this.#canvas.clientHeight / 2,
    ];
  }

  #draw() {
    const [canvas, context, { left, top, pixel }] = [this.#canvas, this.#context, this.#view];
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
      else this.#drawLine(mark);
    }
    this.#drawScale();
    canvas.setAttribute("aria-busy", String(!complete));
    if (complete && hadOld) this.redraw();
  }

  /** @param {Mark} mark */
  #drawLine({ points, colour, width = 1.5, dashed = false }) {
    const context = this.#context;
    context.beginPath();
    for (const point of points) context.lineTo(...this.#onScreen(point));
    context.setLineDash(dashed ? [2, 3 + 2 * width] : []);
    this.#stroke(`${NIGHT}b0`, width + 2.5);
    this.#stroke(colour, width);
    context.setLineDash([]);
  }

  /** @param {Mark} mark @param {number} radius */
  #drawDots({ points, colour, labels }, radius) {
    const context = this.#context;
    const dots = points.map((point, index) => ({ at: this.#onScreen(point), label: labels?.[index] }));
    const shown = dots.filter(({ at: [x, y] }) => x > 0 && y > 0 && x < this.#canvas.clientWidth && y < this.#canvas.clientHeight);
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
    this.#stroke("#93a0b2", 2);
    context.fillStyle = "#93a0b2";
    context.fillText(`${Number(length.toPrecision(1))} units`, 16, y - 7);
  }

  /** @param {string} colour @param {number} width */
  #stroke(colour, width) {
    this.#context.strokeStyle = colour;
    this.#context.lineWidth = width;
    this.#context.stroke();
  }
}
