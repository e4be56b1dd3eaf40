/**
 * How every component is transpiled, at build time or in the browser.
 * @type {import("@bytecodealliance/jco-transpile/component").GenerateOptions}
 */
export const JCO_OPTIONS = {
  name: "component",
  // A trap or a swap needs a new instance in the middle of a call from the simulator.
  instantiation: { tag: "sync" },
  noTypescript: true,
  noNodejsCompat: true,
  perfSyncFastPath: true,
};
