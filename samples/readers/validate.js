// Prints how each JSON document of a list on standard input breaks the schema named, as a list of lists of sentences.
import { readdirSync, readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";

/**
 * The schemas allow further keys, for later releases. This release may write only those that they describe.
 * @param {string} _key
 * @param {{ type?: unknown, properties?: object } | null} value
 */
const closed = (_key, value) => (value?.type === "object" && value.properties ? { unevaluatedProperties: false, ...value } : value);

const folder = new URL("../../docs/schema/", import.meta.url);
const ajv = new Ajv2020({ strictTypes: false });
for (const name of readdirSync(folder)) {
  ajv.addSchema(JSON.parse(readFileSync(new URL(name, folder), "utf8"), closed), name);
}
/** @type {unknown[]} */
const documents = JSON.parse(readFileSync(0, "utf8"));
const faults = documents.map((document) => {
  const errors = ajv.validate(process.argv[2], document) ? [] : (ajv.errors ?? []);
  return errors.map((error) => `${error.instancePath} ${error.message} ${JSON.stringify(error.params)}`);
});
process.stdout.write(JSON.stringify(faults));
