// A browser optimises only the WebAssembly that has run for a while, so a first long run would take three times as
// long as later ones. The worker gets that done while the page is idle.

import { EMBEDDED, type Question, type Reply } from "./protocol";

const IDLE_MS = 50;
/** Each is short, since a question that comes during one must wait for its end. */
const ROUNDS = 24;
/** The page shows sides 0 and 1. */
const UNSEEN_SIDE = 2;

const SCENARIO = `
scenario: 1
for: 2h
pods: [{run: 3, do: exit 1 after 10s}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: rehearsal}
spec:
  schedule: "*/5 * * * *"
  jobTemplate:
    spec:
      backoffLimit: 0
      template: {spec: {restartPolicy: Never, containers: [{name: main, image: none}]}}
`;

export class Rehearsal {
  private roundsLeft = ROUNDS;
  private timer?: ReturnType<typeof setTimeout>;

  constructor(private ask: (question: Question) => Promise<Reply>) {}

  pause() {
    clearTimeout(this.timer);
  }

  resume(afterMs = IDLE_MS) {
    if (this.roundsLeft > 0) this.timer = setTimeout(() => void this.play(), afterMs);
  }

  private async play() {
    const setup = { core: EMBEDDED, plugins: [] };
    const reply = await this.ask({ open: { side: UNSEEN_SIDE, text: SCENARIO, setup } });
    if ("error" in reply) throw new Error(`the rehearsal failed: ${reply.error.message}`);
    if (--this.roundsLeft === 0) performance.mark("rehearsed");
    this.resume(0);
  }
}
