import { fileURLToPath } from "node:url";
import { defineConfig } from "vite";

const output = (folder: string) => fileURLToPath(new URL(`../target/playground/${folder}`, import.meta.url));

export default defineConfig({
  // Relative addresses let the site work from any sub-path.
  base: "./",
  resolve: { alias: { "@transpiled": output("transpiled") } },
  worker: { format: "es" },
  build: {
    outDir: output("site"),
    emptyOutDir: true,
    target: "es2023",
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 800,
    license: { fileName: "licenses.md" },
  },
});
