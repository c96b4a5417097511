// The JSON of package viewer, whose Go types of the same names say what each field means.

export type Fact = { label: string; text: string };
export type Verdict = { word: string; summary: string; facts: Fact[] };

export type Part = { layer: number; from: number; to: number; svg: string };
export type Diagram = {
  width: number;
  height: number;
  top: number;
  rowHeight: number;
  heads: string;
  lanes: string;
  since: number;
  parts: Part[];
  bars: string[];
};

export type Card = { id: number; name: string; violates?: boolean };
export type Property = { name: string; kind: string; violated?: boolean };
export type Flight = { channel: number; message: string; since: number; until?: number };
export type State = { card: number; phase?: string; variables: [string, string][] };
export type Change = { name: string; old: string; new: string };
export type Frame = { actor?: string; text: string; changes?: Change[]; states: State[]; values: string[]; host?: number; network?: string };

export type Run = {
  cards: Card[];
  unshown: number;
  properties: Property[];
  known: number;
  frames: Frame[];
  times?: string[];
  flights: Flight[];
  channels: string[];
  channelsAre: string;
  loop: number;
  conclusion: string;
  timeline?: string;
  diagram: Diagram;
};
