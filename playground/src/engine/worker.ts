// Runs the engine, the core and the plugins away from the page, which can end them at any time.

import { compileBuiltIn, type Instantiate } from "./component";
import { EMBEDDED, type News, type Question, type Reply, type Request } from "./protocol";
import { Rehearsal } from "./rehearsal";
import { Switchboard } from "./switchboard";

const tell = (news: News) => postMessage(news);
const switchboard = new Switchboard((inside) => tell({ inside }));
const engine = compileEngine().then(
  (instantiate) => instantiate(switchboard.imports).answer as (request: string) => string,
);
const ask = async (question: Question) => JSON.parse((await engine)(JSON.stringify(question))) as Reply;
const rehearsal = new Rehearsal(ask);

/** The quicker build has a module with two memories, which not every browser takes. */
function compileEngine(): Promise<Instantiate> {
  return compileBuiltIn("engine").catch((error: unknown) => {
    if (error instanceof WebAssembly.CompileError) return compileBuiltIn("portable-engine");
    throw error;
  });
}

async function serve({ question, components, freshInstances }: Request): Promise<Reply> {
  switchboard.freshInstances = freshInstances;
  await Promise.all(components.map((component) => switchboard.addOwn(component)));
  if ("open" in question) {
    const { text, setup } = question.open;
    const named = [EMBEDDED, setup.core, ...setup.plugins.map(({ name }) => name)];
    await switchboard.prepare((name) => named.includes(name) || text.includes(name));
  }
  return ask(question);
}

onmessage = ({ data }: MessageEvent<Request>) => {
  rehearsal.pause();
  serve(data).then(
    (reply) => {
      tell({ reply, broken: false });
      if (!data.freshInstances) rehearsal.resume();
    },
    (error: unknown) => {
      const message = `the simulator failed: ${error instanceof Error ? error.message : String(error)}`;
      tell({ reply: { error: { message } }, broken: true });
    },
  );
};
