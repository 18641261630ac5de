// Reads an OpenAPI document from standard input, and prints src/schema.ts.
import { text } from "node:stream/consumers";
import openapiTS, { astToString } from "openapi-typescript";

/**
 * The document lets every list and optional number be null, but an answer leaves out what has no value.
 * @param {string} key
 * @param {unknown} value
 */
function withoutNull(key, value) {
  if (key !== "type" || !Array.isArray(value)) {
    return value;
  }
  const types = /** @type {string[]} */ (value).filter((type) => type !== "null");
  return types.length === 1 ? types[0] : types;
}

/** @type {unknown} */
const document = JSON.parse(await text(process.stdin), withoutNull);
const { openapi, info, components } = /** @type {import("openapi-typescript").OpenAPI3} */ (document);
const schemas = components?.schemas ?? {};
const types = await openapiTS({ openapi, info, components: { schemas } }, { defaultNonNullable: false });
process.stdout.write(`// Generated from /openapi.json by "npm run generate". Do not edit.\n\n${astToString(types)}`);
