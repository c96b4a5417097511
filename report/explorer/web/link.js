// Packs a value into text for an address: JSON, deflated, in base64url.

/** A link that unpacks to more bytes than this is refused. */
const largest = 16 << 20;

/** @param {unknown} value */
export async function pack(value) {
  const packed = new Blob([JSON.stringify(value)]).stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/**
 * @param {string} text
 * @returns {Promise<unknown>}
 */
export async function unpack(text) {
  let size = 0;
  const limit = new TransformStream({
    transform(chunk, output) {
      size += chunk.length;
      if (size > largest) throw new RangeError();
      output.enqueue(chunk);
    },
  });
  try {
    const bytes = Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (letter) => letter.charCodeAt(0));
    return await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")).pipeThrough(limit)).json();
  } catch {
    throw new Error(size > largest ? "This link holds more than 16 MiB, which is too much." : "This link is damaged. Perhaps only a part of it was copied.");
  }
}
