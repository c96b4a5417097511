// The JSON of package explorer, whose Go types of the same names say what each field means.
import type { Fact, Run as Shown, Verdict } from "dq/viewer/types";

/** A move and a scope mean nothing to the page, which only hands them back. */
export type Move = Record<string, unknown>;
export type Run = { scope?: object; start?: number[][]; moves: Move[]; loop?: number; trapped?: boolean };

export type Choice = { move?: Move; start?: number[][]; actor: string; text: string; outcome?: string; fault?: boolean; idle?: boolean };
export type Choices = { list: Choice[]; note?: string };
export type View = { version: string; shown: Shown; moves: number; misfit?: string; facts: Fact[]; goals: string[]; choices: Choices };
export type Finding = { verdict?: Verdict; run?: Run; about?: string };
export type Status = { name: string; version: string; problem?: string; opening?: Run };

export type GraphState = { text: string; wrong?: string; cut?: boolean; depth: number; x: number };
export type Graph = { states: GraphState[]; steps: { from: number; to: number; text: string; fault?: boolean }[] };
export type Picture = { version: string; graph?: Graph; tooLarge?: string; visits: number[] };

export type Request = { action: string; run?: Run; at?: number; known?: number; lanes?: string; version?: string; number?: number; name?: string };
export type Message = { progress?: string; reply?: unknown; error?: string };

/** Long work can be stopped, and says how far it has come. */
export type Job = { signal: AbortSignal; onProgress: (text: string) => void };
/** Sends a request to the Go side. The reply's type depends on the action. */
export type Ask = <Reply>(request: Request, job?: Job) => Promise<Reply>;
