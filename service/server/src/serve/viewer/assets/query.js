// The path between two points, as a call and as a grpcurl line.

import { hasToken, timedCall } from "./server.js";

/**
 * @param {import("./main.js").Subject} subject With both ends.
 * @param {{mode: string, shape: string, allow_partial: boolean}} options Decks have none.
 */
export async function askPath({ name, isDeck, layout, ends: [start, goal] }, options) {
  const request = isDeck ? { transport: name, start, goal } : { map: name, start, goal, ...options };
  const [service, method] = isDeck ? ["DeckService", "FindDeckPath"] : ["NavigationService", "FindPath"];
  const command = [
    "grpcurl",
    ...(layout.uses_tls ? [] : ["-plaintext"]),
    ...(hasToken() ? ['-H "authorization: Bearer $TOKEN"'] : []),
    `-d '${JSON.stringify(request).replaceAll("'", "\\u0027")}'`,
    layout.grpc_socket ? `'${layout.grpc_socket.replaceAll("'", "'\\''")}'` : `${location.hostname}:${layout.grpc_port}`,
    `waypost.v1.${service}/${method}`,
  ];
  return { ...(await timedCall(method, request)), command: command.join(" ") };
}
