// Answers the views' queries from the HTTP API.

export const live = true;

function urlOf(name, parameters = {}) {
  const url = new URL(`api/${name}`, location.origin + location.pathname);
  for (const [key, values] of Object.entries(parameters)) {
    for (const value of [values ?? []].flat()) url.searchParams.append(key, value);
  }
  return url.href;
}

/** An error `isRefusal` if the server explained it, and `isLoss` if no answer came. */
export async function get(name, parameters) {
  let response, body;
  try {
    response = await fetch(urlOf(name, parameters), { signal: AbortSignal.timeout(name === "status" ? 5000 : 15_000) });
    body = await response.json();
  } catch (error) {
    throw Object.assign(error, { isLoss: true });
  }
  if (!response.ok) throw Object.assign(new Error(body.error), { isRefusal: true });
  return body;
}

export function download(name, parameters) {
  Object.assign(document.createElement("a"), { href: urlOf(name, { ...parameters, format: "csv" }), download: "" }).click();
}
