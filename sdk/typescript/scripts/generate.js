// Reads an OpenAPI document from standard input, and prints src/schema.ts.
import { text } from "node:stream/consumers";
import openapiTS, { astToString } from "openapi-typescript";

/** @type {unknown} */
const document = JSON.parse(await text(process.stdin));
const { openapi, info, components } = /** @type {import("openapi-typescript").OpenAPI3} */ (document);
const schemas = components?.schemas ?? {};
const types = await openapiTS({ openapi, info, components: { schemas } }, { defaultNonNullable: false });
process.stdout.write(`// Generated from /openapi.json by "npm run generate". Do not edit.\n\n${astToString(types)}`);
