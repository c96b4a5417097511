// The page of dq-check --explore, which asks its server by HTTP.
/** @import { Ask, Message, Status } from "dq/explorer/types" */
import { reasonOf } from "dq/explorer/banner.js";
import { Explorer } from "dq/explorer/explorer.js";

/** Milliseconds between looks for a changed file. */
const lookEvery = 400;

/** @type {Ask} */
async function ask(request, job) {
  const response = await fetch(`ask${location.search}`, { method: "POST", body: JSON.stringify(request), signal: job?.signal }).catch(() => {
    throw new Error("dq-check does not answer. If it has ended, start it again and open the new address.");
  });
  if (!response.ok || !response.body) throw new Error(await response.text());
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (rest + read.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) {
      /** @type {Message} */
      const { progress, reply, error } = JSON.parse(line);
      if (error) throw new Error(error);
      if (!progress) return /** @type {never} */ (reply);
      job?.onProgress(progress);
    }
  }
  throw new Error("dq-check ended before it had answered.");
}

const explorer = new Explorer(ask);
document.body.append(explorer.element);
addEventListener("hashchange", () => explorer.open({ moves: [] }));

let version = "";
async function look() {
  try {
    /** @type {Status} */
    const status = await ask({ action: "status", version });
    document.title = `${status.name}: dq explorer`;
    explorer.banner.complain(status.problem ? `${status.problem}\nThe last version that loaded is still shown.` : "");
    if (status.opening) await explorer.open(status.opening);
    else if (status.version !== version) await explorer.refresh();
    version = status.version;
  } catch (error) {
    explorer.banner.complain(reasonOf(error));
  }
  setTimeout(look, lookEvery);
}
look();
