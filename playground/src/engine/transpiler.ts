// A worker that transpiles one component with jco. It is large, so it is fetched only when a file is dropped.

import { callBindgen, generate } from "@bytecodealliance/jco-transpile/component";
import { JCO_OPTIONS } from "./jco-options";

onmessage = ({ data }: MessageEvent<Uint8Array>) => {
  callBindgen(() => generate(data, JCO_OPTIONS)).then(
    (transpiled) => postMessage(transpiled),
    (error: unknown) => postMessage((error instanceof Error ? error.message : String(error)).split("\n")[0]),
  );
};
