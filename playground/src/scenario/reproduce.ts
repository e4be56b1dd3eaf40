// The command that gives the page's result, and the files that it reads.

import { EMBEDDED, type UserComponent } from "../engine/protocol";
import { componentsOf, referencesIn } from "./references";
import type { Workspace } from "./workspace";

/** The components that come with the site but not with the binary. */
const SITE_FILES = import.meta.glob<string>("@transpiled/*.wasm", { query: "?url", import: "default", eager: true });

interface Reproduction {
  command: string;
  /** The scenario or the dump. */
  input: { file: string; text: string };
  components: { file: string; read: () => Promise<Uint8Array> }[];
  /** What the page shows and the command does not. */
  caveat?: string;
}

const quote = (word: string) => (/^[\w./,=:+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

export function reproduce(workspace: Workspace, isDump: boolean, userComponents: UserComponent[]): Reproduction {
  const { core, plugins, compare, savedAt } = workspace;
  const readers = new Map(componentsOf(workspace).map((name) => [name, readerOf(name, userComponents)]));
  const pathOf = (name: string) => (readers.get(name) ? `./${name}.wasm` : name);

  // The page finds a component by its file's name alone. The command line follows the path, so that is rewritten.
  let { text } = workspace;
  for (const { name, file, from, to } of referencesIn(workspace).reverse()) {
    if (file !== pathOf(name)) text = text.slice(0, from) + JSON.stringify(pathOf(name)) + text.slice(to);
  }

  const file = isDump ? "dump.yaml" : "scenario.yaml";
  const words = isDump ? ["explain", "-f", file] : ["simulate", file];
  if (isDump && savedAt) words.push("--saved-at", savedAt);
  if (!isDump && core !== EMBEDDED) words.push("--core", pathOf(core));
  for (const { name, settings } of plugins) {
    const parts = [pathOf(name), ...settings.split(",").map((setting) => setting.trim())];
    words.push("--plugin", parts.filter(Boolean).join(","));
  }

  let caveat;
  if (isDump && core !== EMBEDDED) caveat = `It uses the embedded core, and the page uses ${core}.`;
  if (!isDump && compare.kind !== "none") caveat = "It gives the first of the two runs.";
  return {
    command: ["jobwright", ...words].map(quote).join(" "),
    input: { file, text },
    components: [...readers].flatMap(([name, read]) => (read ? { file: `${name}.wasm`, read } : [])),
    caveat,
  };
}

/** Gives nothing for a component that needs no file, since the binary has it. */
function readerOf(name: string, userComponents: UserComponent[]) {
  const own = userComponents.find((component) => component.name === name);
  if (own) return () => Promise.resolve(own.bytes);
  const url = Object.entries(SITE_FILES).find(([path]) => path.endsWith(`/${name}.wasm`))?.[1];
  if (url === undefined) return undefined;
  return async () => {
    const response = await fetch(url).catch(() => undefined);
    if (!response?.ok) throw new Error(`The component ${name} could not be downloaded.`);
    return new Uint8Array(await response.arrayBuffer());
  };
}

/** One file to save: the input itself, or a zip archive if the command reads more. */
export async function pack({ command, input, components }: Reproduction) {
  if (components.length === 0) return { file: input.file, content: input.text };
  const { strToU8, zipSync } = await import("fflate");
  const files: Record<string, Uint8Array> = { [input.file]: strToU8(input.text), "run.sh": strToU8(`${command}\n`) };
  for (const { file, read } of components) files[file] = await read();
  return { file: input.file.replace(".yaml", ".zip"), content: new Uint8Array(zipSync(files)) };
}
