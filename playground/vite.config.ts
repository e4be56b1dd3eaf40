import { fileURLToPath } from "node:url";
import { defineConfig, type Rolldown } from "vite";

const output = (folder: string) => fileURLToPath(new URL(`../target/playground/${folder}`, import.meta.url));

/** jco's code has a directive of its own, and a path for Node.js that a browser never takes. */
const onLog: Rolldown.InputOptions["onLog"] = (level, log, report) => {
  if (!/"use components"|"node:fs\/promises".*jco-transpile/.test(log.message)) report(level, log);
};

export default defineConfig({
  // Relative addresses let the site work from any sub-path.
  base: "./",
  resolve: { alias: { "@transpiled": output("transpiled") } },
  worker: { format: "es", rolldownOptions: { onLog } },
  build: {
    outDir: output("site"),
    emptyOutDir: true,
    target: "es2023",
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 800,
    rolldownOptions: { onLog, checks: { bundlerTimings: false } },
    license: { fileName: "licenses.md" },
  },
});
