// Runs the Go side. The first message is the compiled program, and each later one a request.
// The build puts Go's own wasm_exec.js before this script.

/** What wasm_exec.js and main.go add to the worker's globals. */
const provided =
  /** @type {{Go: new () => {importObject: WebAssembly.Imports, run(instance: WebAssembly.Instance): Promise<void>}, dqAnswer(request: string, send: (line: string) => void): void}} */ (
    /** @type {unknown} */ (self)
  );

/** @param {WebAssembly.Module} program */
async function start(program) {
  const go = new provided.Go();
  go.run(await WebAssembly.instantiate(program, go.importObject)).then(() => {
    throw new Error("the program has ended");
  });
}

/** @type {Promise<void> | undefined} */
let started;

self.onmessage = async ({ data }) => {
  if (!started) {
    started = start(data);
    return;
  }
  await started;
  provided.dqAnswer(data, (line) => postMessage(line));
};

// The page hears of a worker's errors, but not of its rejected promises.
addEventListener("unhandledrejection", (event) => reportError(event.reason));
