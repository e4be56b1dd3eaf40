declare module "@transpiled/catalog.json" {
  const catalog: import("./protocol").ComponentInfo[];
  export default catalog;
}
