// Takes one figure for the benchmark, and prints it. It reads RINGBACK_URL and RINGBACK_KEY.
//
//   node measure.js fetch|library COUNT   submits small files, and prints how many a second
//   node measure.js memory FROM TO        sends a file through the default queue, and prints the MiB that this adds
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Ringback } from "ringback";

const CONCURRENCY = 16;
const { RINGBACK_URL = "", RINGBACK_KEY = "" } = process.env;
const ringback = new Ringback();
const small = new File([randomBytes(4 << 10)], "a.pdf");

async function submitWithFetch() {
  const body = new FormData();
  body.append("file", small);
  const response = await fetch(`${RINGBACK_URL}/v1/jobs`, { method: "POST", headers: { Authorization: `Bearer ${RINGBACK_KEY}` }, body });
  if (!response.ok) {
    throw new Error(await response.text());
  }
  await response.json();
}

/**
 * @param {number} count
 * @param {() => Promise<unknown>} submit
 */
async function rate(count, submit) {
  let left = count;
  async function loop() {
    while (left > 0) {
      left--;
      await submit();
    }
  }
  const began = performance.now();
  await Promise.all(Array.from({ length: CONCURRENCY }, loop));
  return (count * 1000) / (performance.now() - began);
}

/**
 * @param {string} from
 * @param {string} to
 */
async function addedMemory(from, to) {
  // A small file first, so that loading fetch itself is not counted.
  await ringback.save(await ringback.run(small), to);
  await sleep(1000); // Node compiles its HTTP parser in the background, with memory that it then returns.
  const before = process.memoryUsage.rss();
  // The system's own peak is no use: on Linux a process inherits its parent's.
  let peak = before;
  const sampler = setInterval(() => {
    peak = Math.max(peak, process.memoryUsage.rss());
  }, 2);
  await ringback.save(await ringback.run(from), to);
  clearInterval(sampler);
  return (peak - before) / 2 ** 20;
}

const [what, first = "", second = ""] = process.argv.slice(2);
if (what === "memory") {
  console.log(await addedMemory(first, second));
} else {
  const submit = what === "fetch" ? submitWithFetch : () => ringback.submit(small);
  await rate(Number(first) / 10, submit); // The compiler warms up.
  console.log(await rate(Number(first), submit));
}
