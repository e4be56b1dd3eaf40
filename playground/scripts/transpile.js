// Transpiles the components that `cargo xtask playground` has built into target/playground/transpiled.

import { $init, generate } from "@bytecodealliance/jco-transpile/component";
import { createHash } from "node:crypto";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { JCO_OPTIONS } from "../src/engine/jco-options.js";

const root = join(import.meta.dirname, "../..");
const output = join(root, "target/playground/transpiled");
const others = join(root, "target/components");

/**
 * @param {string} name
 * @param {Uint8Array} bytes
 * @param {Partial<typeof JCO_OPTIONS>} options
 * @returns {string[]} the names of its exports
 */
function transpile(name, bytes, options = {}) {
  const { files, exports } = generate(bytes, { ...JCO_OPTIONS, ...options });
  for (const [file, content] of files) {
    mkdirSync(dirname(join(output, name, file)), { recursive: true });
    writeFileSync(join(output, name, file), content);
  }
  return exports.map(([name]) => name);
}

const components = new Map([["embedded", gunzipSync(readFileSync(join(root, "host/core.wasm.gz")))]]);
for (const file of readdirSync(others).filter((file) => file.endsWith(".wasm"))) {
  components.set(basename(file, ".wasm"), readFileSync(join(others, file)));
}

await $init;
rmSync(output, { recursive: true, force: true });

// Both of its parts are our own Rust, so what they pass each other needs no checking.
const trusting = { perfStringsSkipCopyUtf8Validation: true, validLiftingOptimization: true };
const engine = readFileSync(join(root, "target/playground/linked.wasm"));
transpile("engine", engine, { ...trusting, multiMemory: true });
copyFileSync(join(root, "target/playground/shortcuts.wasm"), join(output, "engine/shortcuts.wasm"));
transpile("portable-engine", engine, trusting);

const catalog = [...components].map(([name, bytes]) => {
  const role = transpile(name, bytes).some((name) => name.startsWith("jobwright:core/")) ? "core" : "plugin";
  return { name, role, digest: `sha256:${createHash("sha256").update(bytes).digest("hex")}` };
});
writeFileSync(join(output, "catalog.json"), JSON.stringify(catalog));
