// Each driver reads lines of a folder, a secret, a body and headers' names and
// values, all but the first in hex, and prints what that folder's verifier says.
import fs from "node:fs";

for (const line of fs.readFileSync("trials.txt", "utf8").trimEnd().split("\n")) {
  const [folder, ...rest] = line.split(",");
  const [secret, body, ...fields] = rest.map((hex) => Buffer.from(hex, "hex"));
  const headers = {};
  for (let i = 0; i < fields.length; i += 2) headers[`${fields[i]}`.toLowerCase()] = `${fields[i + 1]}`;
  const { verify } = await import(`./${folder}/verify.mjs`);
  console.log(verify(`${secret}`, headers, body));
}
