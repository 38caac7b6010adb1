// What a headset does: it sends its own frames, teaches what the wearer looks at, and gets boxes to draw.
// A photo stands in for its camera. The run needs `--camera client`.
//
//   node headset.js connection.json desk.jpg 535 105 mug

import { readFileSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { Board } from "./board.js";

const [connectionFile, photo, x, y, name] = process.argv.slice(2);
const board = new Board(connectionFile);
const jpeg = readFileSync(photo);
const pose = { position: [0, 1.6, 0], rotation: [0, 0, 0, 1] }; // any value; "where" returns it

let wearing = true;
async function film() {
  while (wearing) {
    await board.put("client/frame", { jpeg, pose, captured: Date.now() / 1000 });
    await pause(100);
  }
}

/** The next result of a frame for which the condition holds. */
async function seen(condition) {
  for await (const objects of board.watch("objects")) if (condition(objects)) return objects;
}

const filming = film();
const { camera, frame } = await seen(() => true);
await board.put("select", { point: [Number(x), Number(y)], camera, frame, anchor: "gaze" });
const lesson = await board.ask("utterance", { text: `This is the ${name}` });
console.log(lesson.text);

if (lesson.status === "learned") {
  const isIt = (thing) => thing.name === lesson.name;
  const { objects } = await seen(({ objects }) => objects.some(isIt));
  console.log(JSON.stringify(objects.find(isIt)));
  console.log((await board.ask("utterance", { text: `Where is the ${name}?` })).text);
} else process.exitCode = 1;

wearing = false;
await filming;
board.close();
