// The address's fragment, which holds all that is on show, so that it can be reloaded or sent to someone.

/** @typedef {import("./server.js").Vec3} Vec3 */
/** @typedef {import("./scene.js").View} View */
/** A start and a goal. @typedef {[Vec3 | undefined, Vec3 | undefined]} Ends */
/**
 * `options` holds the panel's controls that are not at their defaults, by id.
 * @typedef {{name: string, isDeck: boolean, ends: Ends, options: Record<string, string>, zones: string[], view?: View, fault?: string}} Link
 */

const ENDS = ["start", "goal"];
const OWN_KEYS = ["map", "transport", "zone", "view", ...ENDS];

/** Three numbers as a log or a person would write them, or undefined. @param {string} text */
export function parsePoint(text) {
  const plain = text.normalize("NFKC").replace(/[\u2010-\u2015\u2212]/g, "-");
  const numbers = plain.match(/[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?/gi)?.map(Number) ?? [];
  const [x, y, z] = numbers;
  return numbers.length === 3 && numbers.every(Number.isFinite) ? { x, y, z } : undefined;
}

/** @returns {Link | undefined} */
export function readLink() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const name = fields.get("transport") ?? fields.get("map");
  if (!name) return undefined;
  const [start, goal, view] = [...ENDS, "view"].map((key) => parsePoint(fields.get(key) ?? ""));
  const unread = ENDS.find((key, end) => fields.get(key) && ![start, goal][end]);
  return {
    fault: unread && `the ${unread} in the page's address is not three numbers`,
    name,
    isDeck: fields.has("transport"),
    ends: [start, goal],
    options: Object.fromEntries([...fields].filter(([key]) => !OWN_KEYS.includes(key))),
    zones: fields.getAll("zone"),
    view: view && view.z > 0 ? { left: view.x, top: view.y, pixel: view.z } : undefined,
  };
}

/** @param {Link} link @param {boolean} [isNewPage] Whether Back should return to the one before. */
export function writeLink({ name, isDeck, ends, options, zones, view }, isNewPage = false) {
  const fields = new URLSearchParams({ [isDeck ? "transport" : "map"]: name, ...options });
  ends.forEach((point, end) => point && fields.set(ENDS[end], `${point.x},${point.y},${point.z}`));
  for (const zone of zones) fields.append("zone", zone);
  if (view) fields.set("view", [view.left, view.top, view.pixel].map((part) => Number(part.toPrecision(7))).join());
  history[isNewPage ? "pushState" : "replaceState"](null, "", `#${String(fields).replaceAll("%2C", ",")}`);
}
