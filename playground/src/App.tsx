// The page: the scenario on one side, and what comes of it on the other.

import catalog from "@transpiled/catalog.json";
import { useEffect, useState } from "preact/hooks";
import { takeComponent } from "./engine/own";
import type { OwnComponent } from "./engine/protocol";
import { Components } from "./panels/Components";
import { Controls } from "./panels/Controls";
import { Editor } from "./panels/Editor";
import { DumpView } from "./panels/Explain";
import { Header } from "./panels/Header";
import { Notice } from "./panels/Notice";
import { RunView } from "./panels/RunView";
import { useResults } from "./results";
import { GALLERY } from "./scenario/gallery";
import { withScript } from "./scenario/script";
import { fromFragment } from "./scenario/share";
import { sheetOf, type Sheet } from "./scenario/sheet";

const MAX_TEXT = 32 << 20;

const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

export function App() {
  // A new `edition` is another scenario altogether, whose timeline starts afresh.
  const [{ sheet, isTyped, edition }, setState] = useState({
    sheet: GALLERY[0]?.sheet ?? sheetOf(""),
    isTyped: false,
    edition: 0,
  });
  const [own, setOwn] = useState<OwnComponent[]>([]);
  const [trouble, setTrouble] = useState<string>();
  const [transpiling, setTranspiling] = useState<string>();
  const results = useResults(sheet, own, isTyped);
  const [shownEdition, setShownEdition] = useState(edition);
  const isCurrent = results.sheet === sheet;
  if (isCurrent && shownEdition !== edition) setShownEdition(edition);

  const open = (sheet: Sheet) => setState(({ edition }) => ({ sheet, isTyped: false, edition: edition + 1 }));
  const update = (change: (sheet: Sheet) => Partial<Sheet>, isTyped = false) =>
    setState(({ sheet, edition }) => ({ sheet: { ...sheet, ...change(sheet) }, isTyped, edition }));

  useEffect(() => {
    const follow = () => {
      fromFragment(location.hash).then(
        (shared) => shared && open(shared),
        (error: unknown) => setTrouble(messageOf(error)),
      );
    };
    follow();
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);

  const take = async (file: File) => {
    setTrouble(undefined);
    try {
      if (/\.(ya?ml|json|txt)$/i.test(file.name)) {
        if (file.size > MAX_TEXT) throw new Error(`it is larger than ${MAX_TEXT >> 20} MiB`);
        open(sheetOf(await file.text()));
        return;
      }
      setTranspiling(file.name);
      const component = await takeComponent(file);
      const { name, role } = component;
      setOwn((own) => [...own.filter((other) => other.name !== name), component]);
      update(({ plugins }) => {
        if (role === "core") return { core: name };
        return plugins.some((plugin) => plugin.name === name) ? {} : { plugins: [...plugins, { name, settings: "" }] };
      });
    } catch (error) {
      setTrouble(`${file.name}: ${messageOf(error)}`);
    } finally {
      setTranspiling(undefined);
    }
  };
  const onDrop = (event: DragEvent) => {
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    // The editor would take a file as text.
    event.preventDefault();
    event.stopPropagation();
    void take(file);
  };

  const components = [...catalog, ...own];
  const cores = components.filter(({ role }) => role === "core").map(({ name }) => name);
  const { runs, dump, fault } = results;
  return (
    <div class="page" onDragOver={(event) => event.preventDefault()} onDropCapture={onDrop}>
      <Header sheet={sheet} open={open} />
      <main aria-busy={!isCurrent}>
        {trouble && <Notice tone="bad" fault={{ message: trouble }} dismiss={() => setTrouble(undefined)} />}
        {fault && <Notice tone="bad" fault={fault} />}
        <div class={fault ? "result stale" : "result"}>
          {dump && <DumpView dump={dump} simulate={() => update(({ text }) => ({ text: withScript(text) }))} />}
          {runs.length > 0 && (
            <RunView
              key={shownEdition}
              results={results}
              isLive={isCurrent && !fault}
              cores={cores}
              edit={(change) => update(({ text }) => ({ text: change(text) }))}
            />
          )}
          {!results.sheet && <p class="loading">Loading the core…</p>}
        </div>
      </main>
      <aside aria-label="Scenario">
        <Controls sheet={sheet} start={runs[0]?.start} cores={cores} update={update} />
        <Editor
          text={sheet.text}
          fault={isCurrent ? (fault ?? runs[0]?.report.failure) : undefined}
          onType={(text) => update(() => ({ text }), true)}
        />
        <Components
          sheet={sheet}
          components={components}
          transpiling={transpiling}
          update={update}
          take={(file) => void take(file)}
        />
      </aside>
    </div>
  );
}
