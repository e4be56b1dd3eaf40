// Telling what a user's file holds, by its bytes and never by its name.

import { readBounded } from "../streams";

const MAX_SIZE = 32 << 20;
const GZIP = [0x1f, 0x8b];
const WASM = [0x00, 0x61, 0x73, 0x6d];
const BYTE_ORDER_MARKS = { "utf-16le": [0xff, 0xfe], "utf-16be": [0xfe, 0xff] };

type Content = { text: string } | { wasm: Uint8Array<ArrayBuffer> };

const startsWith = (bytes: Uint8Array, magic: number[]) => magic.every((byte, at) => bytes[at] === byte);

export async function readContent(file: File): Promise<Content> {
  let bytes = await read(file.stream(), "it cannot be read. If it is a folder, drop the files in it");
  if (startsWith(bytes, GZIP)) {
    bytes = await read(file.stream().pipeThrough(new DecompressionStream("gzip")), "it is damaged gzip");
  }
  return startsWith(bytes, WASM) ? { wasm: bytes } : { text: decode(bytes) };
}

async function read(stream: ReadableStream<Uint8Array<ArrayBuffer>>, complaint: string) {
  try {
    return await readBounded(stream, MAX_SIZE);
  } catch (cause) {
    throw cause instanceof RangeError ? cause : new Error(complaint, { cause });
  }
}

/** It takes the encodings that the command line takes, and gives the line endings that the editor uses. */
function decode(bytes: Uint8Array): string {
  const complaint = "this is neither WebAssembly nor text in UTF-8, or in UTF-16 with a byte order mark";
  const [encoding = "utf-8"] = Object.entries(BYTE_ORDER_MARKS).find(([, mark]) => startsWith(bytes, mark)) ?? [];
  let text;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new Error(complaint, { cause });
  }
  if (text.includes("\0")) throw new Error(complaint);
  if (text.trim() === "") throw new Error("it is empty");
  return text.replace(/\r\n?/g, "\n");
}

/** Makes one text of several files, with each file's documents apart from the next one's. */
export function joinDocuments(texts: string[]): string {
  return texts.reduce((all, text) => `${all}${all.endsWith("\n") ? "" : "\n"}---\n${text.replace(/^---\n/, "")}`);
}

/** A guess, for as long as the engine has not said. */
export const looksLikeDump = (text: string) => /creationTimestamp"?: *["']?\d/.test(text) && !/^scenario:/m.test(text);
