import { InvalidArgumentError, Option, type Command } from "commander";
import type { ObjectName } from "../../certs/secret.ts";
import type { ServeOptions } from "../../server/serve.ts";
import { addLongRunCommand, integer, port, runUntilStopped, type LongRunFlags } from "../daemon/run-until-stopped.ts";

const DAY = 24 * 3600;

type Flags = Omit<ServeOptions, "config"> & LongRunFlags;

function objectName(text: string): ObjectName {
  const [, namespace, name] = /^([-a-z0-9]+)\/([a-z0-9][-a-z0-9.]*)$/.exec(text) ?? [];
  if (!namespace || !name) throw new InvalidArgumentError("It must be NAMESPACE/NAME.");
  return { namespace, name };
}

const run = (flags: Flags): Promise<void> =>
  runUntilStopped(flags, async (config, log, stop) => {
    const { serve } = await import("../../server/serve.ts");
    await serve({ ...flags, config }, log, stop);
  });

export function addServeCommand(program: Command): void {
  addLongRunCommand(program, "serve", "run the admission webhooks")
    .option("--port <port>", "HTTPS port for reviews; 0 takes a free one", port, 8443)
    .option("--cert-dir <folder>", "folder with tls.crt and tls.key, which are made if both are missing", "certs")
    .option("--drain <seconds>", "after SIGTERM, exit once no review has come for this long", integer(0, 600), 0)
    .option("--watcher-finishes", "the watcher runs with --finish, so admit what it will finish")
    .option("--cluster", "call the API server, to check versions, read the namespaces' configs and send Events")
    .addOption(
      new Option("--node-selector <labels>", "check the version of these nodes only").implies({ cluster: true }),
    )
    .addOption(
      new Option("--cert-secret <namespace/name>", "keep a CA and a certificate in this Secret, and set caBundle")
        .argParser(objectName)
        .conflicts("certDir")
        .implies({ cluster: true }),
    )
    .option("--cert-lifetime <seconds>", "of a certificate in that Secret", integer(10, 365 * DAY), 90 * DAY)
    .action(run);
}
