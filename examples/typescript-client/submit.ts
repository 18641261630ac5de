// Runs a job on some files, shows how far it is, and saves its outputs in a folder.
//
//   npm ci --prefix ../../sdk/typescript && npm install && npx tsc
//   RINGBACK_URL=… RINGBACK_KEY=… node out/submit.js results report.pdf
import { mkdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { type Job, Ringback, RingbackError } from "ringback";

const [folder = ".", ...files] = process.argv.slice(2);
const ringback = new Ringback();

function show(job: Job) {
  if (job.status === "queued") {
    console.log(`number ${job.queue_position ?? 1} in the queue`);
  } else if (job.status === "running") {
    console.log(`${job.stage ?? "running"}, ${job.percent ?? 0}%`);
  }
}

try {
  const job = await ringback.run(files, { onProgress: show });
  await mkdir(folder, { recursive: true });
  for (const [index, output] of (job.outputs ?? []).entries()) {
    const path = join(folder, basename(output.name));
    await ringback.save(job, path, { index });
    console.log("saved", path);
  }
} catch (error) {
  console.error(error instanceof RingbackError ? error.message : error);
  process.exitCode = 1;
}
