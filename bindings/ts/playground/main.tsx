import "./styles/index.css";
import { render } from "preact";
import { openSession } from "./state/catalog.js";
import { openEditor, openQuery, startingQuery } from "./state/editor.js";
import { type SharedQuery, takeFragment } from "./state/link.js";
import { messageOf } from "./state/text.js";
import { App } from "./ui/app.js";

const root = document.getElementById("app") as HTMLElement;

async function start(): Promise<void> {
  // First of all, so that a token leaves the address bar even if the planner fails to load.
  const shared = takeFragment();
  await openEditor();
  render(<App />, root);
  await open(shared);
  addEventListener("hashchange", () => void open(takeFragment()));
}

async function open(shared: SharedQuery | undefined): Promise<void> {
  if (shared) openQuery(shared);
  await openSession(shared?.ddl);
  startingQuery();
}

start().catch((error) => {
  const message = `The playground could not start: ${messageOf(error)}`;
  render(
    <p class="fatal" role="alert">
      {message}
    </p>,
    root,
  );
});
