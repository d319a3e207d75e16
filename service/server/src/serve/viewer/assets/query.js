// The path between two points: as a call, as a grpcurl line, and why there is none.

import { call, data, hasToken, timedCall } from "./server.js";

/** @typedef {import("./server.js").Vec3} Vec3 */
/** @typedef {import("./main.js").Subject} Subject */
/** @typedef {import("./scene.js").Scene} Scene */

/** Further than any map is wide. */
const ANYWHERE = { radius: 1e9, height: 1e9 };

/**
 * @param {Subject} subject With both ends.
 * @param {object} options Decks have none.
 */
export async function askPath({ name, isDeck, layout, ends: [start, goal] }, options) {
  const request = isDeck ? { transport: name, start, goal } : { map: name, start, goal, ...options };
  const [service, method] = isDeck ? ["DeckService", "FindDeckPath"] : ["NavigationService", "FindPath"];
  const command = [
    "grpcurl",
    // While CA is unset, grpcurl trusts the system's authorities.
    layout.uses_tls ? '-cacert "$CA"' : "-plaintext",
    ...(layout.needs_certificate ? ['-cert "$CERT" -key "$KEY"'] : []),
    ...(hasToken() ? ['-H "authorization: Bearer $TOKEN"'] : []),
    `-d '${JSON.stringify(request).replaceAll("'", "\\u0027")}'`,
    layout.grpc_socket ? `'${layout.grpc_socket.replaceAll("'", "'\\''")}'` : `${location.hostname}:${layout.grpc_port}`,
    `waypost.v1.${service}/${method}`,
  ];
  return { ...(await timedCall(method, request)), command: command.join(" ") };
}

/**
 * @param {Subject} subject @param {number} left @param {number} top @param {number} ceiling
 * @returns {Promise<import("./panel.js").Floor | null>}
 */
export async function floorAt({ naming }, left, top, ceiling) {
  return (await data("floor", { ...naming, left, top, ceiling })).json();
}

/** A height that nearly all of a map's ground is under. @param {Record<string, string>} naming @param {import("./scene.js").Layout} layout */
export async function usualTop(naming, { up }) {
  /** @type {{points: Vec3[]}} */
  const { points } = await call("FindRandomPoints", { ...naming, count: 200, seed: 1 });
  const heights = points.map(({ x, y, z }) => x * up[0] + y * up[1] + z * up[2]).sort((a, b) => b - a);
  const [high, low] = [heights.at(2), heights.at(-3)];
  return high === undefined || low === undefined ? undefined : high + (high - low) / 2;
}

/** The component of the floor that a snapped point is on. @param {Subject} subject @param {Scene} scene @param {Vec3} point */
export async function componentAt(subject, scene, point) {
  const [left, top, height] = scene.placeOf(point);
  // A little higher, since heights are rounded.
  return (await floorAt(subject, left, top, height + 0.02))?.component;
}

/**
 * Where `point` is on the map, within `snap` or the map's own.
 * @param {Subject} subject @param {Vec3} point @param {typeof ANYWHERE} [snap]
 * @returns {Promise<Vec3 | undefined>}
 */
export async function snapped(subject, point, snap) {
  if (!subject.isDeck) return (await call("FindNearestPoint", { ...subject.naming, point, snap })).nearest?.point;
  return (await call("InspectDeck", { ...subject.naming, stand: point })).stand;
}

/**
 * Why a path is not complete, or nothing.
 * @param {Subject} subject @param {Scene} scene @param {any} reply @param {typeof ANYWHERE} [limit] The default snap.
 */
export async function reason(subject, scene, reply, limit) {
  const missed = ["_START_OFF_MAP", "_GOAL_OFF_MAP"].findIndex((ending) => reply.outcome.endsWith(ending));
  const [end, given] = [["start", "goal"][missed], subject.ends[missed]];
  if (given && limit) {
    const nearest = await snapped(subject, given, ANYWHERE);
    if (!nearest) return `No part of the map was found near the ${end}.`;
    const [from, to] = [scene.placeOf(given), scene.placeOf(nearest)];
    const [across, rise] = [Math.hypot(to[0] - from[0], to[1] - from[1]), to[2] - from[2]];
    const at = [nearest.x, nearest.y, nearest.z].map((part) => part.toFixed(1)).join(", ");
    const away = `${across.toFixed(1)} sideways and ${Math.abs(rise).toFixed(1)} ${rise < 0 ? "down" : "up"}`;
    // On a map with one floor, height never prevents a snap.
    const upright = across > limit.radius ? "" : ` and ${limit.height.toFixed(1)} up or down`;
    const reach = `${limit.radius.toFixed(1)} sideways${upright}`;
    return `The map is nearest the ${end} at ${at}: ${away}. The snap reaches ${reach}.`;
  }
  if (given) {
    const [left, top, height] = scene.placeOf(given);
    const floor = await floorAt(subject, left, top, subject.layout.heights[1] + 1);
    if (floor) return `The ${end} is at a height of ${height.toFixed(1)}, and the top floor there at ${floor.height.toFixed(1)}.`;
    const [west, north, east, south] = subject.layout.extent;
    const beyond = Math.hypot(Math.max(west - left, left - east, 0), Math.max(north - top, top - south, 0));
    return `The deck has no floor under or over the ${end}${beyond > 0 ? `, which is ${beyond.toFixed(1)} beyond its box` : ""}.`;
  }
  if (!/_(UNREACHABLE|PARTIAL)$/.test(reply.outcome)) return "";
  const feet = [reply.start?.point ?? subject.ends[0], reply.goal?.point ?? subject.ends[1]];
  const [from, to] = await Promise.all(feet.map((foot) => componentAt(subject, scene, foot)));
  if (from === undefined || to === undefined) return "Nothing joins the start to the goal.";
  if (from === to) return `Both ends are in component ${from}, but no way between them is open.`;
  return `The start is in component ${from} and the goal in component ${to}, and nothing leads from the one to the other.`;
}
