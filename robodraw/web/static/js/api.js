// Calls to the server. Each carries the token of the page's own address.

const token = new URLSearchParams(location.search).get("token") ?? "";
export const UNREACHABLE = "robodraw cannot be reached; check the network, and that it is still running.";

export function url(path, query = {}) {
  return `api/${path}?${new URLSearchParams({ ...query, token })}`;
}

export async function request(method, path, body, query) {
  const isJson = body !== undefined && !(body instanceof Blob);
  const content = isJson ? { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } } : { body };
  const response = await fetch(url(path, query), { method, ...content }).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (response.ok) return response;
  const failure = await response.json().catch(() => ({}));
  throw new Error(failure.error ?? `The server failed (${response.status}); its terminal has the details.`);
}

export async function call(method, path, body, query) {
  const response = await request(method, path, body, query);
  return response.status === 204 ? null : response.json();
}

export const upload = (file) => call("POST", "files", file, { name: file.name });

let last = Promise.resolve();

/** After every earlier call that was made in turn, so that a job never overtakes a change. */
export function inTurn(method, path, body) {
  const result = last.then(() => call(method, path, body));
  last = result.catch(() => {});
  return result;
}

export const changeDraft = (change) => inTurn("PATCH", "draft", change);
export const setOptions = (options) => changeDraft({ options });
export const startJob = (task) => inTurn("POST", "job", task);
