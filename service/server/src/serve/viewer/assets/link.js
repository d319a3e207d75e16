// The address's fragment, which names what is on show, so that it can be sent to someone.

/** @typedef {import("./server.js").Vec3} Vec3 */
/** @typedef {{name: string, isDeck: boolean, ends: Vec3[]}} Link */

const ENDS = ["start", "goal"];

/** Three numbers as a log or a person would write them, or undefined. @param {string} text */
export function parsePoint(text) {
  const numbers = text.match(/[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?/gi)?.map(Number) ?? [];
  const [x, y, z] = numbers;
  return numbers.length === 3 && numbers.every(Number.isFinite) ? { x, y, z } : undefined;
}

/** @returns {Link | undefined} */
export function readLink() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const name = fields.get("transport") ?? fields.get("map");
  const ends = ENDS.flatMap((end) => parsePoint(fields.get(end) ?? "") ?? []);
  return name ? { name, isDeck: fields.has("transport"), ends } : undefined;
}

/** @param {Link} link */
export function writeLink({ name, isDeck, ends }) {
  const points = ends.map(({ x, y, z }, end) => `&${ENDS[end]}=${x},${y},${z}`);
  history.replaceState(null, "", `#${isDeck ? "transport" : "map"}=${encodeURIComponent(name)}${points.join("")}`);
}
