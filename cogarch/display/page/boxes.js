// A box for each tracked object. Each is a button, so a keyboard or a screen reader can select it.

import { $, hueOf, make, place, reconcile, setOn, setText } from "./dom.js";

const JITTER = 0.008; // of the picture's width: an edge that moves less than this is eased, and others jump

export class Boxes {
  found = null; // the track that answers "where"
  onChoose = () => {};
  #steady = new Map();
  #camera;

  draw(tracked, { camera, size }) {
    if (camera !== this.#camera) this.#steady.clear();
    this.#camera = camera;
    const things = (tracked?.objects ?? []).toSorted((a, b) => a.track - b.track);
    this.#steady = new Map(things.map(({ track, box }) => [track, steadied(box, this.#steady.get(track), size[0])]));
    reconcile($("boxes"), things, (thing) => `${camera} ${thing.track}`, () => this.#create(), (element, thing) => {
      const box = this.#steady.get(thing.track);
      element.thing = thing;
      place(element, box, size);
      element.style.setProperty("--hue", hueOf(thing.object ?? 0));
      element.classList.toggle("named", Boolean(thing.name));
      element.classList.toggle("pointed", thing.track === tracked.pointed);
      element.classList.toggle("found", thing.track === this.found);
      element.classList.toggle("at-top", box[1] < 0.08 * size[1]);
      element.classList.toggle("at-right", box[0] > 0.7 * size[0]);
      setOn(element, thing.track === tracked.selected);
      setText(element.querySelector("b"), thing.name ?? "");
      setText(element.querySelector("small"), thing.categories.join(" · "));
      const words = [thing.name ?? "unnamed object", ...thing.categories, whereabouts(box, size)];
      element.setAttribute("aria-label", words.join(", "));
    });
  }

  elementOf(track) {
    return [...$("boxes").children].find((element) => element.thing.track === track);
  }

  #create() {
    const element = make("button.box", {}, make("span.tag", {}, make("b"), make("small")));
    element.onclick = (event) => event.detail === 0 && this.onChoose(element.thing); // a pointer selects by place
    return element;
  }
}

function steadied(box, before, width) {
  if (!before) return box;
  const moved = Math.max(...box.map((edge, index) => Math.abs(edge - before[index])));
  const share = Math.min(1, 0.2 + moved / (JITTER * width));
  return box.map((edge, index) => before[index] + share * (edge - before[index]));
}

function whereabouts([x0, y0, x1, y1], [width, height]) {
  const third = (middle, length) => Math.max(0, Math.min(2, Math.floor((3 * middle) / length)));
  const row = ["top", "middle", "bottom"][third((y0 + y1) / 2, height)];
  return `${row} ${["left", "centre", "right"][third((x0 + x1) / 2, width)]}`;
}
