// The JSON of package playground, whose Go types of the same names say what each field means.

export type Values = Record<string, Record<string, string>>;
export type Setup = { name: string; source: string; values: Values };
export type Field = { group: string; name: string; about: string; default: string; choices?: string[] };
export type Problem = { text: string; message?: string; line?: number; column?: number };
export type LoadReply = { fields?: Field[]; problem?: Problem };
