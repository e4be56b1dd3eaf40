// Writing, pasting and sharing.

import { expect } from "@playwright/test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { example } from "./playground";
import { test } from "./site";

const MANIFEST = example("nightly-report");
const MARKUP = "<img src=x onerror=alert(1)>";

test("an error shows at its line, and goes with its cause", async ({ playground, page }) => {
  await playground.paste(MANIFEST.replace("0 3 * * *", "0 3 * * 7"));
  const line = MANIFEST.split("\n").findIndex((line) => line.includes("schedule:")) + 1;
  await expect(playground.error).toContainText(new RegExp(`line ${line}:.*day of week.*Help`));
  await expect(page.locator(".cm-lintRange-error")).toHaveText('schedule: "0 3 * * 7"');
  await playground.paste("");
  await expect(playground.error).toContainText("there is no Job or CronJob");
  await playground.paste(MANIFEST);
  await expect(playground.error).toHaveCount(0);
  await expect(playground.summary).toContainText("1 Job: 1 succeeded");
});

test("the controls write the scenario and leave the manifest alone", async ({ playground, page }) => {
  await playground.paste(MANIFEST);
  await playground.choose("Run for", "7d");
  await playground.choose("Pods", "fail after 10s");
  await page.getByLabel("From (UTC)").fill("2030-06-01T12:00");
  await expect(playground.timeline).toHaveAttribute("aria-valuetext", /^2030-06-02 01:/);
  await expect(playground.summary).toContainText("7 Jobs: 0 succeeded, 7 failed");
  const script = "scenario: 1\nfor: 7d\npods:\n  - do: fail after 10s\nstart: 2030-06-01T12:00:00Z\n";
  expect(await playground.text()).toBe(`${script}---\n${MANIFEST}`);

  await playground.editor.press("ControlOrMeta+z");
  await expect(playground.timeline).toHaveAttribute("aria-valuetext", /^2025-01-01 02:/);
});

test("a run that would be too large is refused", async ({ playground }) => {
  await playground.paste("scenario: 1\njobs: {huge: {completions: 1000000}}");
  await expect(playground.error).toContainText("about 1000000 pods");
});

test("a dump is explained, as text, and can be simulated", async ({ playground, page }) => {
  await playground.paste(readFileSync(join(import.meta.dirname, "dump.yaml"), "utf8"));
  await expect(playground.panel("Explanation")).toContainText(/job\/report.*stuck.*image/s);
  await expect(playground.panel("Explanation")).toContainText(MARKUP);
  await expect(page.locator("main img")).toHaveCount(0);
  await playground.click("Simulate them from the start");
  await expect(playground.summary).toContainText("1 Job: 1 succeeded");
});

test("a share link restores everything, and says what it holds", async ({ playground, page }) => {
  await playground.choose("Example", "blackout");
  await playground.paste(example("blackout").replace(/^about: .*/m, `about: ${MARKUP} ünï 🎄`));
  await playground.choose("Compare", "without-plugins");
  await playground.click("Share");
  await expect(page.getByRole("dialog")).toContainText("includes everything that you pasted");
  const link = await page.getByLabel("Link").inputValue();
  expect(link).toContain("#v1=");

  await page.goto("about:blank");
  await page.goto(link);
  await expect(playground.summary).toContainText(`${MARKUP} ünï 🎄`);
  await expect(page.locator("main img")).toHaveCount(0);
  await expect(playground.panel("Timeline")).toContainText(/As written 4 Jobs.*Without plugins 7 Jobs/);
});

test("a link that cannot be opened says why", async ({ playground, page, site }) => {
  const packed = (json: string) => `#v1=${deflateSync(json).toString("base64url")}`;
  for (const [fragment, complaint] of [
    ["#v2=abc", "format 2"],
    [packed('{"text": "scenario: 1"}').slice(0, -6), "damaged"],
    [packed(" ".repeat(20 << 20)), "larger than 4 MiB"],
    [packed('{"text": 7, "core": "embedded", "plugins": [], "compare": {"kind": "none", "value": ""}}'), "damaged"],
  ] as const) {
    await page.goto(site.url + fragment);
    await expect(playground.error).toContainText(complaint);
    await playground.click("Dismiss");
  }
  await expect(playground.summary).toContainText("4 Jobs");
});
