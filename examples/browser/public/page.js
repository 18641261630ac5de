import { Ringback } from "ringback";

/** A smaller file goes in one request, and is simply sent again if that breaks. */
const RESUMABLE_FROM_BYTES = 5 << 20;

const { tus } = /** @type {Window & typeof globalThis & { tus: typeof import("tus-js-client") }} */ (window);
const input = /** @type {HTMLInputElement} */ (document.querySelector("input"));
const status = /** @type {HTMLElement} */ (document.querySelector("[role=status]"));
const bar = /** @type {HTMLProgressElement} */ (document.querySelector("progress"));
const downloads = /** @type {HTMLElement} */ (document.querySelector("ul"));

input.addEventListener("change", () => {
  const file = input.files?.[0];
  if (!file) {
    return;
  }
  input.disabled = true;
  downloads.replaceChildren();
  convert(file)
    .catch((/** @type {unknown} */ error) => show(error instanceof Error ? error.message : String(error), 0))
    .finally(() => {
      input.disabled = false;
      input.value = "";
    });
});

/** @param {File} file */
async function convert(file) {
  show("Uploading", 0);
  const { url, token } = await fetchToken();
  const ringback = new Ringback({ url, key: token });
  const job = file.size < RESUMABLE_FROM_BYTES
    ? await ringback.run(file, { onProgress })
    : await ringback.run(null, { uploads: [await upload(file, url, token)], onProgress });

  if (job.outputs) {
    const links = await ringback.links(job);
    downloads.replaceChildren(...links.outputs.map(listItem));
  }
  show("Done", 100);
}

async function fetchToken() {
  const response = await fetch("/token", { method: "POST" });
  if (!response.ok) {
    throw new Error("The service is not available just now.");
  }
  /** @type {unknown} */
  const answer = await response.json();
  return /** @type {{ url: string, token: string }} */ (answer);
}

/**
 * Uploads a file by tus, which goes on from where a broken connection left it, and returns the upload's URL.
 * @param {File} file
 * @param {string} url
 * @param {string} token
 * @returns {Promise<string>}
 */
function upload(file, url, token) {
  return new Promise((resolve, reject) => {
    const transfer = new tus.Upload(file, {
      endpoint: `${url.replace(/\/$/, "")}/v1/uploads`,
      headers: { Authorization: `Bearer ${token}` },
      metadata: { filename: file.name },
      retryDelays: [0, 1000, 3000, 5000, 10_000, 20_000],
      // An upload belongs to its token, and a reloaded page has another.
      storeFingerprintForResuming: false,
      onProgress: (sent, total) => show("Uploading", (100 * sent) / total),
      onSuccess: () => resolve(transfer.url ?? ""),
      onError: reject,
    });
    transfer.start();
  });
}

/** @param {import("ringback").Job} job */
function onProgress(job) {
  if (job.queue_position) {
    show(`Number ${job.queue_position} in the queue`, 0);
  } else if (job.status === "running") {
    show(`${job.stage ?? "Working"}: ${Math.round(job.percent ?? 0)}%`, job.percent ?? 0);
  }
}

/**
 * @param {string} text
 * @param {number} percent
 */
function show(text, percent) {
  status.textContent = text;
  bar.value = percent;
}

/** @param {import("ringback").FileInfo} output */
function listItem(output) {
  const link = document.createElement("a");
  link.href = output.url ?? "";
  link.textContent = `Download ${output.name}`;
  const item = document.createElement("li");
  item.append(link);
  return item;
}
