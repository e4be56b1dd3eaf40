// Hooks that run the workspace again when it changes, and inspect the moment at the cursor.

import { useEffect, useState } from "preact/hooks";
import type { Dump, DumpDetail, ErrorReport, Instant, Moment, RunResult } from "./engine/answers";
import { Engine } from "./engine/client";
import type { UserComponent } from "./engine/protocol";
import { sides } from "./scenario/sides";
import type { Workspace } from "./scenario/workspace";
import type { Track } from "./timeline/track";

/** How long typing must pause. */
const PAUSE_MS = 150;

export const engine = new Engine(new URLSearchParams(location.search).has("fresh-instances"));

export type Run = RunResult & Track;

function runOf(result: RunResult, title: string): Run {
  const { start, end, timeline, tally } = result.report;
  const count = (number: number, noun: string) => `${number} ${noun}${number === 1 ? "" : "s"}`;
  const caption = `${count(tally.jobs, "Job")}: ${tally.succeeded} succeeded, ${tally.failed} failed · ${count(tally.pods, "pod")}`;
  return { ...result, title, caption, start: Date.parse(start), end: Date.parse(end), events: timeline };
}

export interface Results {
  /** The workspace that they answer. */
  workspace?: Workspace;
  /** After an error these are the last good ones. */
  runs: Run[];
  dump?: Dump;
  error?: ErrorReport;
  /** When the engine was asked, by `performance.now()`. */
  began: number;
}

async function open(
  workspace: Workspace,
  userComponents: UserComponent[],
  signal: AbortSignal,
): Promise<Partial<Results> | undefined> {
  const began = performance.now();
  const runs: Run[] = [];
  for (const [side, { title, setup }] of sides(workspace).entries()) {
    const reply = await engine.ask({ open: { side, text: workspace.text, setup } }, userComponents, signal);
    if (!reply) return undefined;
    if ("error" in reply) {
      // The text has just run, so an error of the second side is at none of its lines.
      return {
        error: side === 0 ? reply.error : { ...reply.error, place: null, message: `${title}: ${reply.error.message}` },
      };
    }
    if ("dump" in reply.ok) return { runs, dump: reply.ok.dump, error: undefined, began };
    if ("run" in reply.ok) runs.push(runOf(reply.ok.run, title));
  }
  return { runs, dump: undefined, error: undefined, began };
}

export function useResults(workspace: Workspace, userComponents: UserComponent[], isTyped: boolean): Results {
  const [results, setResults] = useState<Results>({ runs: [], began: 0 });
  useEffect(() => {
    const controller = new AbortController();
    const start = async () => {
      const latest = await open(workspace, userComponents, controller.signal);
      if (latest) setResults((last) => ({ ...last, ...latest, workspace }));
    };
    const timer = setTimeout(() => void start(), isTyped ? PAUSE_MS : 0);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [workspace, userComponents]);
  return results;
}

interface Inspection {
  /** The run that was looked at. */
  run?: Run;
  moment?: Moment;
  error?: ErrorReport;
}

/** While `isLive` is false the engine holds some other run, and the last inspection stays. */
export function useMoment(run: Run, side: number, at: Instant, isLive: boolean): Inspection {
  const [inspection, setInspection] = useState<Inspection>({});
  useEffect(() => {
    if (!isLive) return;
    const controller = new AbortController();
    void engine.ask({ inspect: { side, at } }, [], controller.signal).then((reply) => {
      if (reply && "error" in reply) setInspection({ run, error: reply.error });
      else if (reply && "moment" in reply.ok) setInspection({ run, moment: reply.ok.moment });
    });
    return () => controller.abort();
  }, [run, side, at, isLive]);
  return inspection;
}

/** Looks at the entry of a dump at the position `only`, or else at its first few. `isLive` is as for `useMoment`. */
export function useDetail(dump: Dump, only: number | undefined, isLive: boolean) {
  const [answer, setAnswer] = useState<{ dump?: Dump; only?: number; detail?: DumpDetail; error?: ErrorReport }>({});
  useEffect(() => {
    if (!isLive) return;
    const controller = new AbortController();
    void engine.ask({ detail: { only } }, [], controller.signal).then((reply) => {
      if (reply && "error" in reply) setAnswer({ dump, only, error: reply.error });
      else if (reply && "detail" in reply.ok) setAnswer({ dump, only, detail: reply.ok.detail });
    });
    return () => controller.abort();
  }, [dump, only, isLive]);
  const isFresh = answer.dump === dump && answer.only === only;
  return { detail: answer.detail, error: isFresh ? answer.error : undefined, isFresh };
}
