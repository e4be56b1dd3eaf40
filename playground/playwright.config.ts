import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "tests",
  outputDir: "../target/playground/test-results",
  workers: 1,
  forbidOnly: true,
  reporter: "list",
  // Only a broken page reaches these, however busy the machine is.
  timeout: 240_000,
  expect: { timeout: 90_000 },
  use: {
    viewport: { width: 1440, height: 900 },
    launchOptions: { executablePath: process.env.JOBWRIGHT_CHROMIUM },
  },
});
