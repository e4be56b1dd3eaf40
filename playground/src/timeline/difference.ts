// Where two runs part ways.

import type { Happening, Instant } from "../engine/answers";

export interface Difference {
  at: Instant;
  /** What happened at that time in each run alone. */
  only: Happening[][];
}

/** Generated names are left out: one more event is enough to change all later ones. */
const gist = ({ time, object, what }: Happening) => `${time} ${object.split("/")[0] ?? ""} ${what}`;

function surplus(mine: Happening[], theirs: Happening[]): Happening[] {
  const counts = new Map<string, number>();
  for (const key of theirs.map(gist)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return mine.filter((happening) => {
    const left = counts.get(gist(happening)) ?? 0;
    counts.set(gist(happening), left - 1);
    return left <= 0;
  });
}

export function firstDifference(a: Happening[], b: Happening[]): Difference | undefined {
  const extras = [surplus(a, b), surplus(b, a)];
  const at = Math.min(...extras.map(([first]) => (first ? Date.parse(first.time) : Infinity)));
  if (at === Infinity) return undefined;
  return { at, only: extras.map((extra) => extra.filter(({ time }) => Date.parse(time) === at)) };
}
