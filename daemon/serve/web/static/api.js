// Calls to the daemon.

/** @typedef {Record<string, string | number | boolean | null | undefined>} Query */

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
  });
  const reply = await fetch(request).catch(() => {
    throw new ApiError(0, "the daemon does not answer");
  });
  // A proxy's error page, and the refusal of a body that is too large, are not JSON.
  const content = await reply.json().catch(() => null);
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
