import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const program =
  process.env.ISOQL_BIN || fileURLToPath(new URL("../dist/bin/isoql", import.meta.url));

/**
 * Starts `isoql serve` on a free loopback port, with a token of its own.
 *
 * @param {string[]} sources such as `["-c", "isoql.toml"]` or `["-f", "orders.csv"]`
 */
export async function startSidecar(sources) {
  const token = randomUUID();
  const child = spawn(program, ["serve", ...sources, "--listen", "127.0.0.1:0"], {
    env: { ...process.env, ISOQL_TOKEN: token },
    stdio: ["ignore", "pipe", "inherit"],
  });
  await once(child, "spawn");
  const exited = once(child, "exit");

  /** @param {NodeJS.Signals} [signal] */
  async function stop(signal) {
    child.kill(signal);
    await exited;
  }

  for await (const line of createInterface({ input: child.stdout })) {
    const url = line.match(/^listening on (\S+)/)?.[1];
    if (url) return { url, token, stop };
  }
  throw new Error(`${program} exited before it was ready`);
}
