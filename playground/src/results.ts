// Keeps the runs up with the sheet, and the moment up with the cursor.

import { useEffect, useState } from "preact/hooks";
import type { Dump, Fault, Instant, Moment, Outcome } from "./engine/answers";
import { Engine } from "./engine/client";
import type { OwnComponent } from "./engine/protocol";
import { sides, type Sheet } from "./scenario/sheet";

/** How long typing must pause. */
const PAUSE_MS = 150;

const engine = new Engine(new URLSearchParams(location.search).has("fresh-instances"));

export interface Run extends Outcome {
  title: string;
  start: Instant;
  end: Instant;
}

export interface Results {
  /** The sheet that they answer. */
  sheet?: Sheet;
  /** After a fault these are the last good ones. */
  runs: Run[];
  dump?: Dump;
  fault?: Fault;
  /** When the engine was asked, by `performance.now()`. */
  began: number;
}

async function open(sheet: Sheet, own: OwnComponent[], signal: AbortSignal): Promise<Partial<Results> | undefined> {
  const began = performance.now();
  const runs: Run[] = [];
  for (const [side, { title, setup }] of sides(sheet).entries()) {
    const reply = await engine.ask({ open: { side, text: sheet.text, setup } }, own, signal);
    if (!reply) return undefined;
    if ("error" in reply) {
      return { fault: side === 0 ? reply.error : { ...reply.error, message: `${title}: ${reply.error.message}` } };
    }
    if ("dump" in reply.ok) return { runs, dump: reply.ok.dump, fault: undefined, began };
    if ("run" in reply.ok) {
      const { run } = reply.ok;
      runs.push({ ...run, title, start: Date.parse(run.report.start), end: Date.parse(run.report.end) });
    }
  }
  return { runs, dump: undefined, fault: undefined, began };
}

export function useResults(sheet: Sheet, own: OwnComponent[], isTyped: boolean): Results {
  const [results, setResults] = useState<Results>({ runs: [], began: 0 });
  useEffect(() => {
    const wanted = new AbortController();
    const start = async () => {
      const news = await open(sheet, own, wanted.signal);
      if (news) setResults((last) => ({ ...last, ...news, sheet }));
    };
    const timer = setTimeout(() => void start(), isTyped ? PAUSE_MS : 0);
    return () => {
      clearTimeout(timer);
      wanted.abort();
    };
  }, [sheet, own]);
  return results;
}

export interface Sighting {
  /** The run that was looked at. */
  run?: Run;
  moment?: Moment;
  fault?: Fault;
}

/** While `isLive` is false the engine holds some other run, and the last sighting stays. */
export function useMoment(run: Run, side: number, at: Instant, isLive: boolean): Sighting {
  const [sighting, setSighting] = useState<Sighting>({});
  useEffect(() => {
    if (!isLive) return;
    const wanted = new AbortController();
    void engine.ask({ inspect: { side, at } }, [], wanted.signal).then((reply) => {
      if (reply && "error" in reply) setSighting({ run, fault: reply.error });
      else if (reply && "moment" in reply.ok) setSighting({ run, moment: reply.ok.moment });
    });
    return () => wanted.abort();
  }, [run, side, at, isLive]);
  return sighting;
}
