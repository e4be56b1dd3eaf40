// The cores and plugins that a workspace names, in its controls and in its scenario's text.

import { isMap, isScalar, isSeq, parseDocument, type Scalar } from "yaml";
import { componentName, EMBEDDED, fileStem } from "../engine/protocol";
import { pluginName } from "../engine/user-component";
import type { Workspace } from "./workspace";

/** A place in the text that names a component. */
interface Reference {
  name: string;
  /** As it is written. */
  file: string;
  from: number;
  to: number;
}

/** In the order of the text. Only documents that may be the scenario are parsed, since manifests may be huge. */
export function referencesIn({ text, dropped }: Workspace): Reference[] {
  const coreName = (file: string) => (dropped.includes(fileStem(file)) ? fileStem(file) : componentName(file));
  const references: Reference[] = [];
  let offset = 0;
  for (const source of text.split(/^(?=---(?:\s|$))/m)) {
    const document = /\bscenario["']?\s*:/.test(source) ? parseDocument(source) : undefined;
    const add = (node: unknown, nameOf: (file: string) => string) => {
      const { value, range } = isScalar(node) ? node : ({} as Partial<Scalar>);
      if (typeof value !== "string" || !range || value === "same") return;
      references.push({ name: nameOf(value), file: value, from: offset + range[0], to: offset + range[1] });
    };
    if (document?.has("scenario")) {
      const [plugins, steps] = [document.get("plugins"), document.get("steps")];
      for (const { key } of isMap(plugins) ? plugins.items : []) add(key, pluginName);
      for (const step of isSeq(steps) ? steps.items : []) add(isMap(step) && step.get("swapCore", true), coreName);
    }
    offset += source.length;
  }
  return references.sort((a, b) => a.from - b.from);
}

/** The names of the components that its runs need, other than the embedded core. */
export function componentsOf(workspace: Workspace): string[] {
  const { core, plugins, compare } = workspace;
  const named = [...plugins, ...referencesIn(workspace)].map(({ name }) => name);
  const names = new Set([core, ...named, compare.kind === "core" ? compare.value : EMBEDDED]);
  return [...names].filter((name) => name !== EMBEDDED);
}
