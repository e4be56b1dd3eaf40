// What the page and its worker say to each other.

import type { Answer, Fault, Instant } from "./answers";

export const EMBEDDED = "embedded";

export interface ComponentInfo {
  name: string;
  role: "core" | "plugin";
  digest: string;
}

/** A user's own component, as jco transpiled it. */
export interface OwnComponent extends ComponentInfo {
  files: [string, Uint8Array<ArrayBuffer>][];
}

export interface Binding {
  name: string;
  settings: string;
}

export interface Setup {
  core: string;
  plugins: Binding[];
  withoutOptions?: boolean;
  options?: string;
}

export type Question =
  { open: { side: number; text: string; setup: Setup } } | { inspect: { side: number; at: Instant } };

export interface Request {
  question: Question;
  /** Those that this worker has not been given yet. */
  components: OwnComponent[];
  /** Gives each call its own instance, as the host does. It is slow. */
  freshInstances: boolean;
}

export type Reply = { ok: Answer } | { error: Fault };

/** `inside` names the user's component that has just been called, or is null once that has returned. */
export type News = { reply: Reply; broken: boolean } | { inside: string | null };

/** A scenario names a core by its file. */
export function componentName(file: string): string {
  const stem = (file.split(/[/\\]/).pop() ?? file).replace(/\.wasm(\.gz)?$/, "");
  return file.endsWith("host/core.wasm.gz") ? EMBEDDED : stem;
}
