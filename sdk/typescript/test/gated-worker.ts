// A worker whose jobs wait for SIGUSR2, so that a test can stop it or its server in the middle of one.
import { once } from "node:events";
import { work } from "ringback/worker";

await work({}, async ({ job, file, signal }) => {
  const opened = once(process, "SIGUSR2", { signal });
  console.log("working on", job.id);
  await opened;
  return { outputs: file.path };
});
