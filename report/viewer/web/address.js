// A page keeps where it is after the # of its address, which no server is sent.

/** Browsers refuse more changes of the address than about three per second. */
const pause = 350;

let wanted = "";
let resting = false;

/** @param {string} key */
export function readAddress(key) {
  return new URLSearchParams(location.hash.slice(1)).get(key);
}

/**
 * The step that the address names, if it names one.
 * @returns {number | undefined}
 */
export function addressedStep() {
  const typed = readAddress("step") ?? "";
  return /^\d+$/.test(typed) ? Number(typed) : undefined;
}

/**
 * Changes the address soon, adds nothing to the history, and returns what the address will be.
 * @param {Record<string, string>} fields
 */
export function writeAddress(fields) {
  wanted = `#${new URLSearchParams(fields)}`;
  const address = new URL(wanted, location.href).href;
  if (!resting) catchUp();
  return address;
}

function catchUp() {
  resting = wanted !== "" && wanted !== location.hash;
  if (resting) {
    history.replaceState(null, "", wanted);
    setTimeout(catchUp, pause);
  }
  wanted = "";
}

// An address that the user typed must stay.
addEventListener("hashchange", () => {
  wanted = "";
});
