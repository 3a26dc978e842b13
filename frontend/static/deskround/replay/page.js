import { clock } from "../viewer.js";

export { clock };
export const byId = (id) => document.getElementById(id);
export const span = ({ start, end }) => (clock(start) === clock(end) ? clock(start) : `${clock(start)}–${clock(end)}`);
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

const words = { ...byId("words").dataset };
const conjunction = new Intl.ListFormat(document.documentElement.lang);

export const say = (key, values = {}) => words[key].replace(/\{(\w+)\}/g, (_all, name) => values[name]);
export const namesOf = (people) => conjunction.format(people.map((person) => person.name));

/** Strings among the children stay text. */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Runs `work` at most once in that time, and always after the last call. */
export function throttled(work, milliseconds) {
  let timer = null;
  return () => {
    timer ??= setTimeout(() => {
      timer = null;
      work();
    }, milliseconds);
  };
}
