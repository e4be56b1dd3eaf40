// The project's examples, read from their files when the site is built.

import { componentName } from "../engine/protocol";
import { sheetOf, type Sheet } from "./sheet";

const TITLES: Record<string, string> = {
  "stuck-backup": "Stuck backup",
  "stuck-backup-undying-pod": "Stuck backup: a pod that will not die",
  "stale-counter": "Stale counter, healed by a core swap",
  "vanished-pod": "Vanished pod",
  "daylight-saving": "A daylight-saving night",
  "failing-index": "An Indexed Job with a failing index",
  retries: "Retries and their waits",
  blackout: "A plugin: blackout dates",
  "nightly-report": "A plain manifest",
};

const files = import.meta.glob<string>("../../../examples/*.yaml", { query: "?raw", import: "default", eager: true });

/** An example that needs a plugin gives its command in a comment. */
function read(text: string): Sheet {
  const flags = text.matchAll(/^#.*--plugin (?:'([^']*)'|"([^"]*)"|(\S+))/gm);
  const plugins = Array.from(flags, ([, single, double, bare]) => {
    const [file = "", ...settings] = (single ?? double ?? bare ?? "").split(",");
    return { name: componentName(file), settings: settings.join(",") };
  });
  return { ...sheetOf(text), plugins };
}

export const GALLERY = Object.entries(TITLES).flatMap(([name, title]) => {
  const text = files[`../../../examples/${name}.yaml`];
  return text === undefined ? [] : [{ name, title, sheet: read(text) }];
});
