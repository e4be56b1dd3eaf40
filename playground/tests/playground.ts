// The page as a user handles it, and the command line to hold it against.

import { expect, type Page } from "@playwright/test";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Report } from "../src/engine/answers";

export const ROOT = join(import.meta.dirname, "../..");

export const example = (name: string) => readFileSync(join(ROOT, `examples/${name}.yaml`), "utf8");

export function simulate(...words: string[]): Report {
  const binary = process.env.JOBWRIGHT_BIN ?? join(ROOT, "target/debug/jobwright");
  const options = { cwd: ROOT, encoding: "utf8", maxBuffer: 64 << 20 } as const;
  return JSON.parse(execFileSync(binary, ["simulate", ...words, "-o", "json"], options)) as Report;
}

export class Playground {
  constructor(readonly page: Page) {}

  get timeline() {
    return this.page.getByRole("slider", { name: /^Timeline/ }).first();
  }

  get editor() {
    return this.page.getByRole("textbox", { name: "Scenario and manifests" });
  }

  get summary() {
    return this.page.locator(".summary");
  }

  get error() {
    return this.page.getByRole("alert");
  }

  panel(name: "Timeline" | "kubectl get" | "Plans" | "Explanation" | "What happened") {
    return this.page.getByRole("region", { name, exact: true });
  }

  /** Waits until what is shown answers the latest edit and the cursor. */
  async settled() {
    await expect(this.page.locator(".panels, .explain, [role=alert]").first()).toBeAttached();
    await expect(this.page.locator("[aria-busy=true]")).toHaveCount(0);
  }

  async choose(control: string, value: string) {
    await this.page.getByRole("combobox", { name: control }).selectOption(value);
    await this.settled();
  }

  async paste(text: string) {
    await this.editor.press("ControlOrMeta+a");
    await this.editor.evaluate((editor, text) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", text);
      editor.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
    }, text);
    await this.settled();
  }

  async press(...keys: string[]) {
    for (const key of keys) await this.timeline.press(key);
    await this.settled();
  }

  async act(object: RegExp, action: string) {
    await this.panel("kubectl get").getByRole("row", { name: object }).last().getByRole("button").click();
    await this.click(action);
  }

  async click(name: string) {
    await this.page.getByRole("button", { name, exact: true }).click();
    await this.settled();
  }

  async drop(name: string, content: Uint8Array) {
    const dataTransfer = await this.page.evaluateHandle(
      ([name, base64]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))], name));
        return transfer;
      },
      [name, Buffer.from(content).toString("base64")] as const,
    );
    await this.editor.dispatchEvent("drop", { dataTransfer });
  }

  /** Gives the path of the file. */
  async download(button = "Download"): Promise<string> {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.click(button)]);
    return download.path();
  }

  async text(): Promise<string> {
    return readFileSync(await this.download(), "utf8");
  }

  async report(): Promise<Report> {
    return JSON.parse(readFileSync(await this.download("Save as JSON"), "utf8")) as Report;
  }
}
