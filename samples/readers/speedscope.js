// Prints what speedscope makes of a trace: for each thread, each name's slices, total and self time in microseconds.
import { readFileSync } from "node:fs";
import { runInThisContext } from "node:vm";

/**
 * @typedef {{ name: string, getTotalWeight(): number, getSelfWeight(): number }} Frame
 * @typedef {(node: { frame: Frame }) => void} Visit
 * @typedef {{ getName(): string, forEachCall(open: Visit, close: Visit): void }} Profile
 * @typedef {{ importProfilesFromArrayBuffer(name: string, file: ArrayBuffer): Promise<{ profiles: Profile[] }> }} Importer
 */

// The package is one bundle that exports nothing. This runs it up to where the page starts, and takes the importer.
const bundle = readFileSync(new URL("node_modules/speedscope/dist/release/speedscope-Y2522XSH.js", import.meta.url), "utf8");
const pageStart = bundle.indexOf("var jr=");
const location = { hash: "", protocol: "file:" };
Object.assign(globalThis, { window: { location, matchMedia: () => ({ matches: false }) } });
console.log = console.error;
/** @type {Importer} */
const importer = runInThisContext(`${bundle.slice(0, pageStart)};return Sf(),kf})()`);

const path = process.argv[2];
const { profiles } = await importer.importProfilesFromArrayBuffer(path, new Uint8Array(readFileSync(path)).buffer);
const threads = profiles.map((profile) => {
  /** @type {Map<Frame, number>} */
  const counts = new Map();
  profile.forEachCall(({ frame }) => counts.set(frame, (counts.get(frame) ?? 0) + 1), () => {});
  const frames = [...counts].map(([frame, count]) => [frame.name, count, frame.getTotalWeight(), frame.getSelfWeight()]);
  return [profile.getName(), frames];
});
process.stdout.write(JSON.stringify(threads));
