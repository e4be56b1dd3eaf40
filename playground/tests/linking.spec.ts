// The engine has the embedded core within it.

import { expect } from "@playwright/test";
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { ROOT, simulate } from "./playground";
import { test } from "./site";

const built = (path: string) => join(ROOT, "target/playground", path);

function modules(component: string): Buffer[] {
  const files = readdirSync(built(`transpiled/${component}`)).filter((file) => file.endsWith(".wasm"));
  return files.map((file) => readFileSync(built(`transpiled/${component}/${file}`)));
}

test("the core within the engine is the host's, byte for byte", () => {
  const core = gunzipSync(readFileSync(join(ROOT, "host/core.wasm.gz")));
  expect(readFileSync(built("linked.wasm")).includes(core)).toBe(true);
  const isOfTheCore = (module: Buffer) => module.length > core.length * 0.9 && core.includes(module);
  expect(modules("engine").filter(isOfTheCore)).toHaveLength(1);
  expect(modules("portable-engine").filter(isOfTheCore)).toHaveLength(1);
});

test("a browser that refuses two memories in a module gets the same report", async ({ playground, page, site }) => {
  const portable = modules("portable-engine");
  const quickOnly = modules("engine").filter((module) => !portable.some((other) => other.equals(module)));
  let refused = 0;
  await page.context().route(`${site.url}assets/*.wasm`, (route) => {
    const module = readFileSync(built(`site/assets/${basename(route.request().url())}`));
    if (!quickOnly.some((other) => other.equals(module))) return route.continue();
    refused++;
    return route.fulfill({ body: "no module that this browser can compile" });
  });
  await page.reload();
  await playground.settled();
  await playground.choose("Example", "stuck-backup-undying-pod");
  expect(await playground.report()).toEqual(simulate("examples/stuck-backup-undying-pod.yaml"));
  expect(refused).toBeGreaterThan(0);
});
