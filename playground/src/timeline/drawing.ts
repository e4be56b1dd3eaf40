// Turns lanes into a few SVG paths, one for each state and kind of mark, so that thousands of bars stay cheap.

import type { Bar, TimelineEvent, Instant, Lane, MarkKind, State } from "../engine/answers";
import { MARKS } from "./symbols";
import { length, type TimeRange } from "./view";

export const AXIS = 26;
/** Room at both ends for a mark. */
const MARGIN = 10;
const HEADING = 24;
const PADDING = 7;
export const LETTER = 6.7;

interface Band {
  lane: Lane;
  /** It is the first of its workload. */
  isFirst: boolean;
  top: number;
  height: number;
  rowHeight: number;
}

interface Scale {
  x: (at: Instant) => number;
  at: (x: number) => Instant;
}

export function scaleOf(view: TimeRange, width: number): Scale {
  const perPixel = length(view) / Math.max(width - 2 * MARGIN, 1);
  return { x: (at) => MARGIN + (at - view.from) / perPixel, at: (x) => view.from + (x - MARGIN) * perPixel };
}

export function layOut(lanes: Lane[]): { bands: Band[]; height: number } {
  let height = AXIS;
  const bands = lanes.map((lane, position) => {
    const isFirst = lane.workload !== lanes[position - 1]?.workload;
    const rowHeight = lane.rows > 8 ? 14 : lane.rows > 2 ? 28 : 34;
    const band = { lane, isFirst, top: height + (isFirst ? HEADING : 0), height: lane.rows * rowHeight + 2 * PADDING };
    height = band.top + band.height;
    return { ...band, rowHeight };
  });
  return { bands, height };
}

const middle = (band: Band, bar: Bar) => band.top + PADDING + (bar.row + 0.5) * band.rowHeight;

export function draw(bands: Band[], { x }: Scale, width: number) {
  const spans: Partial<Record<State, string>> = {};
  const marks: Partial<Record<MarkKind, string>> = {};
  const labels: { x: number; y: number; text: string }[] = [];
  for (const band of bands) {
    const thickness = band.rowHeight > 20 ? 20 : 10;
    // The marks of slots would cover a label.
    const hasLabels = thickness > 10 && band.lane.label !== "Slots";
    const lastMark = new Map<string, number>();
    for (const bar of band.lane.bars) {
      const y = middle(band, bar);
      for (const { from, to, state, text } of bar.spans) {
        const [left, right] = [Math.max(x(from), -2), Math.min(x(to), width + 2)];
        if (right < left) continue;
        const wide = Math.max(right - left, 1).toFixed(1);
        const shape = state === "retry" ? `${y}h${wide}` : `${y - thickness / 2}h${wide}v${thickness}h-${wide}z`;
        spans[state] = `${spans[state] ?? ""}M${left.toFixed(1)} ${shape}`;
        const label = [`${bar.name} · ${text}`, bar.name].find((it) => it.length * LETTER + 22 < right - left);
        if (label && hasLabels && state !== "retry") labels.push({ x: left + 11, y, text: label });
      }
      for (const { at, kind } of bar.marks) {
        const [centre, key] = [x(at), `${kind} ${bar.row}`];
        // In a crowd, marks that would cover each other are left out until the user zooms in.
        if (centre < 0 || centre > width || Math.abs(centre - (lastMark.get(key) ?? -Infinity)) < 12) continue;
        lastMark.set(key, centre);
        marks[kind] = `${marks[kind] ?? ""}M${centre.toFixed(1)} ${y}${MARKS[kind].path}`;
      }
    }
  }
  // A slot that waits out a suspension must not hide it, so that is painted last.
  const { suspended, ...others } = spans;
  return { spans: { ...others, ...(suspended && { suspended }) }, marks, labels };
}

const EDITS: Record<string, string> = {
  'edited: {"spec":{"suspend":true}}': "suspended",
  'edited: {"spec":{"suspend":false}}': "resumed",
};

/** A word beside each of the scenario's actions, where there is room for it. `taken` is where that room begins. */
export function captions(actions: TimelineEvent[], { x }: Scale, taken: number, width: number) {
  return actions.flatMap(({ time, object, what, text: told }) => {
    const text = `${what === "swapped" ? "core" : (object.split("/")[0] ?? "")} ${EDITS[told] ?? what}`;
    const left = x(Date.parse(time)) + 5;
    if (left < taken || left + text.length * LETTER > width) return [];
    taken = left + text.length * LETTER + 8;
    return [{ left, text }];
  });
}

/** The bar under a point, or just beside it. */
export function barAt(bands: Band[], { x }: Scale, point: { x: number; y: number }): Bar | undefined {
  const band = bands.find(({ top, height }) => point.y >= top && point.y < top + height);
  if (!band) return undefined;
  const distance = (bar: Bar) =>
    Math.min(
      Math.max(x(bar.from) - point.x, point.x - x(bar.to), 0),
      ...bar.marks.map(({ at }) => Math.abs(x(at) - point.x)),
    );
  const reach = (bar: Bar) => Math.max(distance(bar), 5);
  const inRow = band.lane.bars.filter((bar) => Math.abs(middle(band, bar) - point.y) <= band.rowHeight / 2);
  // A slot may lie on the bar of a suspension, and the shorter one is what is pointed at.
  return inRow
    .filter((bar) => distance(bar) < 8)
    .sort((a, b) => reach(a) - reach(b) || a.to - a.from - (b.to - b.from))[0];
}
