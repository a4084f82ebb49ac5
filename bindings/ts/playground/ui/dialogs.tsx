import type { VNode } from "preact";
import { useState } from "preact/hooks";
import {
  chooseCatalog,
  connect,
  hasSidecar,
  loading,
  type Origin,
  origin,
  originOf,
  tokenFault,
} from "../state/catalog.js";
import { closeDialog, dialog } from "../state/dialogs.js";
import { openQuery, startingQuery, view } from "../state/editor.js";
import { linkTo, token } from "../state/link.js";
import { textsInUse } from "../state/params.js";
import { MOD, messageOf } from "../state/text.js";
import { CopyButton, Fault, Modal } from "./modal.js";

export function Dialogs(): VNode | null {
  if (!dialog.value) return null;
  const Open = { token: Token, catalog: Catalog, share: Share, keys: Keys }[dialog.value];
  return <Open />;
}

function fieldOf(event: SubmitEvent, name: string): string {
  event.preventDefault();
  return String(new FormData(event.currentTarget as HTMLFormElement).get(name));
}

function Token(): VNode {
  async function onSubmit(event: SubmitEvent): Promise<void> {
    token.value = fieldOf(event, "token").trim();
    await connect();
    startingQuery();
  }
  return (
    <Modal title="Connect to the sidecar" onClose={closeDialog}>
      <form onSubmit={onSubmit}>
        <p>
          Enter the token that <code>isoql serve</code> printed, or the one in{" "}
          <code>ISOQL_TOKEN</code> or its config. It is kept in this tab only.
        </p>
        <input name="token" type="password" aria-label="Token" autocomplete="off" required />
        <Fault message={tokenFault.value} />
        <footer>
          <button type="submit" class="primary">
            {loading.value ? "Connecting…" : "Connect"}
          </button>
        </footer>
      </form>
    </Modal>
  );
}

function Catalog(): VNode {
  const [fault, setFault] = useState<string>();
  async function choose(next: Origin | Promise<Origin>): Promise<void> {
    try {
      await chooseCatalog(await next);
      closeDialog();
      if (origin.value?.kind === "sample") openQuery({ sql: "", params: {} });
      startingQuery();
    } catch (error) {
      setFault(messageOf(error));
    }
  }
  function onPick(event: Event): void {
    const input = event.currentTarget as HTMLInputElement;
    const file = input.files?.[0];
    if (file) void choose(originOf(file));
    // Or picking the same file again, once repaired, would not count as a change.
    input.value = "";
  }
  return (
    <Modal title="Choose a schema" onClose={closeDialog}>
      <form onSubmit={(event) => choose({ kind: "ddl", text: fieldOf(event, "ddl") })}>
        <label>
          <span>
            Open a file from <code>isoql catalog</code>, or drop it anywhere on the page
          </span>
          <input type="file" accept=".json,.sql,.ddl" onChange={onPick} />
        </label>
        <label>
          <span>Or paste DDL</span>
          <textarea
            name="ddl"
            rows={9}
            required
            spellcheck={false}
            placeholder="CREATE TABLE users (id bigint PRIMARY KEY, email text);"
            defaultValue={origin.value?.kind === "ddl" ? origin.value.text : ""}
          />
        </label>
        <Fault message={fault} />
        <footer>
          <span>Nothing leaves this page.</span>
          <button type="button" onClick={() => choose({ kind: "sample" })}>
            Use the sample
          </button>
          <button type="submit" class="primary">
            Use this DDL
          </button>
        </footer>
      </form>
    </Modal>
  );
}

function Share(): VNode {
  const from = origin.value;
  const ddl = from?.kind === "ddl" ? from.text : undefined;
  const link = linkTo({ sql: view.state.doc.toString(), params: textsInUse.value, ddl });
  return (
    <Modal title="Share this query" onClose={closeDialog}>
      <p>
        The link holds the SQL and the values of its parameters
        {ddl === undefined ? "" : ", with your DDL"}.{" "}
        {hasSidecar && "It has no token, and opening it does not run the query."}
        {from?.kind === "file" && `Whoever opens it also needs ${from.name}.`}
      </p>
      <input readOnly aria-label="Link" value={link} onFocus={(e) => e.currentTarget.select()} />
      <footer>
        <CopyButton text={link} label="Copy link" />
      </footer>
    </Modal>
  );
}

const KEYS = [
  [`${MOD} Enter`, hasSidecar ? "Run, for the first 1,000 rows" : "Save to the history"],
  ...(hasSidecar
    ? [
        [`${MOD} Shift Enter`, "Run, for every row"],
        ["Esc", "Cancel"],
      ]
    : []),
  ["Ctrl Space", "Complete"],
  [`${MOD} .`, "Apply the nearest quick fix"],
  [`${MOD} I`, "Show the type, and where the clause runs"],
  [`${MOD} Shift Space`, "Show the function's signatures"],
  ["F8", "Go to the next problem"],
  [`${MOD} Shift M`, "List all problems and their fixes"],
  [MOD === "Ctrl" ? "Shift Alt F" : `${MOD} Shift F`, "Format"],
  [`${MOD} K`, "Search the schema"],
  ["Enter", "Insert a name from the schema, or open a cell"],
  [`${MOD} C`, "Copy a cell"],
];

function Keys(): VNode {
  return (
    <Modal title="Keyboard shortcuts" onClose={closeDialog}>
      <dl class="keys">
        {KEYS.map(([keys = "", action]) => (
          <div key={keys}>
            <dt>{action}</dt>
            <dd>
              {keys.split(" ").map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dd>
          </div>
        ))}
      </dl>
    </Modal>
  );
}
