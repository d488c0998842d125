// The token, which lasts as long as the tab.

const KEY = "cotenant-token";

let current = "";

// A browser may forbid storage. The token then lasts until the page is loaded again.
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

export function token() {
  return current;
}

export function setToken(value) {
  current = value;
  withStorage((storage) => (value ? storage.setItem(KEY, value) : storage.removeItem(KEY)));
}

// From the address, which is then cleared so that it can be shown and shared; or else from storage.
export function findToken() {
  const given = new URLSearchParams(location.hash.slice(1).replace(/\+/g, "%2B")).get("token");
  if (given !== null) history.replaceState(null, "", location.pathname);
  return given || withStorage((storage) => storage.getItem(KEY)) || current;
}

// `fetch` throws on a header with anything else.
export function canBeToken(text) {
  return /^[!-~]*$/.test(text);
}
