/** @import { Job, Message } from "dq/explorer/types" */

/** Fetches the Go side and compiles it, once for all workers. */
export async function compileProgram() {
  const response = await fetch("dq.wasm.gz").catch(() => undefined);
  if (!response?.ok) throw new Error("The playground could not fetch dq.wasm.gz. Its folder must be served by a web server, not opened as a file.");
  const fetched = await response.blob();
  // Some web hosts make the browser unpack it.
  const [first] = new Uint8Array(await fetched.slice(0, 1).arrayBuffer());
  const program = first === 0 ? fetched.stream() : fetched.stream().pipeThrough(new DecompressionStream("gzip"));
  return WebAssembly.compile(await new Response(program).arrayBuffer());
}

/** A worker that takes requests in turn. Go cannot be interrupted there, so stopping ends the worker, and the next request starts another. */
export class GoWorker {
  #program;
  /** @type {Worker | undefined} */
  #worker;
  /** Fails the request in hand. @type {((reason: Error) => void) | undefined} */
  #fail;
  #askedAt = 0;
  /** @type {Promise<unknown>} */
  #turn = Promise.resolve();

  /** @param {WebAssembly.Module} program */
  constructor(program) {
    this.#program = program;
    this.#start();
  }

  /**
   * @template Reply
   * @param {object} request
   * @param {Job} [job]
   * @returns {Promise<Reply>}
   */
  ask(request, job) {
    const reply = this.#turn.then(() => this.#send(request, job));
    this.#turn = reply.catch(() => undefined);
    return /** @type {Promise<Reply>} */ (reply);
  }

  /** @param {number} patience in milliseconds */
  stopIfStuck(patience) {
    if (this.#fail && performance.now() - this.#askedAt > patience) this.#end("The last version of the file took too long.");
  }

  #start() {
    this.#worker = new Worker("worker.js");
    this.#worker.onerror = () => this.#end("The work ended suddenly. The browser may have run out of memory.");
    this.#worker.postMessage(this.#program);
    return this.#worker;
  }

  /** @param {string} reason */
  #end(reason) {
    this.#worker?.terminate();
    this.#worker = undefined;
    this.#fail?.(new Error(reason));
  }

  /**
   * @param {object} request
   * @param {Job} [job]
   */
  #send(request, job) {
    job?.signal.throwIfAborted();
    const worker = this.#worker ?? this.#start();
    const stop = () => this.#end("Stopped.");
    job?.signal.addEventListener("abort", stop);
    return new Promise((resolve, reject) => {
      this.#fail = reject;
      this.#askedAt = performance.now();
      worker.onmessage = ({ data }) => {
        /** @type {Message} */
        const { progress, reply, error } = JSON.parse(data);
        if (progress) job?.onProgress(progress);
        else if (error) reject(new Error(error));
        else resolve(reply);
      };
      worker.postMessage(JSON.stringify(request));
    }).finally(() => {
      this.#fail = undefined;
      job?.signal.removeEventListener("abort", stop);
    });
  }
}
