// Submits a file through a client generated from the server's OpenAPI document, and prints the job's output.
//
//   curl -O http://127.0.0.1:8470/openapi.json
//   npm install && npm run build
//   RINGBACK_KEY=… node out/submit.js report.pdf
import { openAsBlob } from "node:fs";
import { basename } from "node:path";
import createClient from "openapi-fetch";
import type { paths } from "./api.js";

const api = createClient<paths>({
  baseUrl: process.env.RINGBACK_URL ?? "http://127.0.0.1:8470",
  headers: { Authorization: `Bearer ${process.env.RINGBACK_KEY}` },
});
const header = { Prefer: "wait=30" };

const form = new FormData();
form.set("file", await openAsBlob(process.argv[2]), basename(process.argv[2]));
let { data: job, error } = await api.POST("/v1/jobs", { params: { header }, body: {}, bodySerializer: () => form });
while (job && !job.finished_at) {
  ({ data: job, error } = await api.GET("/v1/jobs/{id}", { params: { header, path: { id: job.id } } }));
}
if (job?.status !== "succeeded") throw new Error(error?.detail ?? job?.error?.message);

const output = await api.GET("/v1/jobs/{id}/output", { params: { path: { id: job.id } }, parseAs: "arrayBuffer" });
if (!output.data) throw new Error(output.error?.detail);
process.stdout.write(Buffer.from(output.data));
