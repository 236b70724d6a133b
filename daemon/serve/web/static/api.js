// Calls to the daemon.

/** @typedef {Record<string, string | number | boolean | null | undefined>} Query */

/** A change may be a large upload, or wait for the database. */
const [READ_TIMEOUT_MS, CHANGE_TIMEOUT_MS] = [8000, 60_000];

export class ApiError extends Error {
  /** @param {number} status 0 if the daemon did not answer @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {string} path @param {Query} query empty values are left out */
export function address(path, query) {
  const pairs = Object.entries(query).filter(([, value]) => value !== null && value !== undefined && value !== "");
  return pairs.length ? `${path}?${new URLSearchParams(pairs.map(([name, value]) => [name, String(value)]))}` : path;
}

/**
 * @template T
 * @param {string} method
 * @param {string} path
 * @param {Query} [query]
 * @param {{body?: Blob | string, headers?: Record<string, string>}} [more]
 * @returns {Promise<T>}
 */
export async function call(method, path, query = {}, { body, headers } = {}) {
  const request = new Request(address(`/api/v1${path}`, query), {
    method,
    body,
    headers: { "X-Heisen-Page": "1", ...headers },
    signal: AbortSignal.timeout(method === "GET" ? READ_TIMEOUT_MS : CHANGE_TIMEOUT_MS),
  });
  const silence = () => {
    throw new ApiError(0, "the daemon does not answer");
  };
  const reply = await fetch(request).catch(silence);
  // A proxy's error page, and the refusal of a body that is too large, are not JSON.
  const content = await reply.json().catch((problem) => (problem instanceof SyntaxError ? null : silence()));
  if (reply.ok && content) return content;
  throw new ApiError(
    reply.status,
    content?.error?.message ?? `the server answered ${reply.status} ${reply.statusText}`,
  );
}

/**
 * @template T
 * @param {string} path
 * @param {Query} [query]
 * @returns {Promise<T>}
 */
export function get(path, query) {
  return call("GET", path, query);
}
