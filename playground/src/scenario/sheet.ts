// All that the user has set up.

import { EMBEDDED, type Binding, type Setup } from "../engine/protocol";

export const COMPARISONS = ["none", "without-options", "options", "without-plugins", "core"] as const;

export interface Comparison {
  kind: (typeof COMPARISONS)[number];
  /** The further options, or the other core. */
  value: string;
}

export interface Sheet {
  text: string;
  core: string;
  plugins: Binding[];
  compare: Comparison;
}

export const NO_COMPARISON: Comparison = { kind: "none", value: "" };

export const sheetOf = (text: string): Sheet => ({ text, core: EMBEDDED, plugins: [], compare: NO_COMPARISON });

/** One for each run that is shown. */
export function sides({ core, plugins, compare: { kind, value } }: Sheet): { title: string; setup: Setup }[] {
  const own = { title: kind === "core" ? `On the core ${core}` : "As written", setup: { core, plugins } };
  switch (kind) {
    case "none":
      return [own];
    case "without-options":
      return [own, { title: "Without options", setup: { core, plugins, withoutOptions: true } }];
    case "options":
      return [own, { title: `With ${value || "no further options"}`, setup: { core, plugins, options: value } }];
    case "without-plugins":
      return [own, { title: "Without plugins", setup: { core, plugins: [] } }];
    case "core":
      return [own, { title: `On the core ${value}`, setup: { core: value, plugins } }];
  }
}

/** The command that gives the same run. */
export function command({ core, plugins }: Sheet): string {
  const quote = (word: string) => (/^[\w./,=:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  const words = ["jobwright", "simulate", "scenario.yaml"];
  if (core !== EMBEDDED) words.push("--core", `${core}.wasm`);
  for (const { name, settings } of plugins) words.push("--plugin", `${name}.wasm${settings && ","}${settings}`);
  return words.map(quote).join(" ");
}

/** `isTyped` holds the run back until typing pauses. */
export type Update = (change: (sheet: Sheet) => Partial<Sheet>, isTyped?: boolean) => void;
