// Puts NAME.br beside each asset, for servers that send those: no server compresses this well on the fly.

import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { brotliCompress, constants } from "node:zlib";

const assets = join(import.meta.dirname, "../../target/playground/site/assets");

/** @param {string} name */
async function compress(name) {
  // jco's own module is the largest by far, and few visitors fetch it.
  const quality = name.startsWith("js-component-bindgen") ? 6 : 11;
  const params = { [constants.BROTLI_PARAM_QUALITY]: quality };
  const content = await readFile(join(assets, name));
  await writeFile(join(assets, `${name}.br`), await promisify(brotliCompress)(content, { params }));
}

await Promise.all((await readdir(assets)).map(compress));
