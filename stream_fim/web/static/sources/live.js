// Answers the views' queries from the HTTP API.

export const live = true;

export function link(name, parameters = {}) {
  const url = new URL(`api/${name}`, location.origin + location.pathname);
  for (const [key, values] of Object.entries(parameters)) {
    for (const value of [values ?? []].flat()) url.searchParams.append(key, value);
  }
  return url.href;
}

export async function get(name, parameters) {
  const response = await fetch(link(name, parameters), { signal: AbortSignal.timeout(15_000) });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

let stream;

/** Call `changed` when the scope has news or the connection drops. A null scope stops it. */
export function watch(scope, changed) {
  const url = scope && link("events", { scope, topic: ["alerts", "windows"] });
  if (stream?.url === url && stream.readyState !== EventSource.CLOSED) return;
  stream?.close();
  stream = url && new EventSource(url);
  for (const type of ["message", "reset", "error"]) stream?.addEventListener(type, changed);
}
