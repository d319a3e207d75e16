// Requests to the admin port.

/** @typedef {{x: number, y: number, z: number}} Vec3 */
/** @typedef {Record<string, string | number | boolean>} Query */

/** The status of a request that got no reply. After any that did, the window gets the event `answered`. */
export const NO_SERVER = 0;
/** The deadline passed. A map goes on loading meanwhile. */
export const TOO_SLOW = 504;

export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** The token lasts as long as the tab. @param {string} token */
export function setToken(token) {
  // A header cannot hold anything else, so every later request would fail.
  if (!/^[ -~]*$/.test(token)) throw new Error("a token is plain ASCII; this one has other characters, such as curly quotes");
  sessionStorage.setItem("token", token);
}

export function hasToken() {
  return Boolean(sessionStorage.getItem("token"));
}

/** @param {string} route @param {RequestInit} options */
async function send(route, options) {
  const headers = new Headers(options.headers);
  if (hasToken()) headers.set("authorization", `Bearer ${sessionStorage.getItem("token")}`);
  const response = await fetch(`viewer/${route}`, { ...options, headers }).catch(() => {
    throw new Refusal(NO_SERVER, "the server cannot be reached");
  });
  dispatchEvent(new Event("answered"));
  if (response.ok) return response;
  const { message } = await response.json().catch(() => ({ message: response.statusText }));
  throw new Refusal(response.status, message);
}

/**
 * A unary call, in the JSON that grpcurl takes.
 * @param {string} method
 * @param {object} request
 * @returns {Promise<{reply: any, micros: number}>}
 */
export async function timedCall(method, request) {
  const options = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(request) };
  return (await send(`call/${method}`, options)).json();
}

/** @param {string} method @param {object} request */
export async function call(method, request) {
  return (await timedCall(method, request)).reply;
}

/** @param {string} route @param {Query} query @param {AbortSignal} [signal] */
export function data(route, query, signal) {
  const pairs = Object.entries(query).map(([key, value]) => [key, String(value)]);
  return send(`data/${route}?${new URLSearchParams(pairs)}`, { signal });
}
