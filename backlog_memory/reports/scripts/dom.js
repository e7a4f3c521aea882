// Building elements. A string always becomes a text node, and is never read as HTML.

/** Make an element from a name such as "p.quiet". Attributes and children that are null or false are left out. */
function h(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") element.addEventListener(key, value);
    else if (isGiven(value)) element.setAttribute(key, value);
  }
  return fill(element, children);
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isGiven));
  return element;
}

/** Set a number that the styles use. The policy forbids a style attribute. */
function sized(element, size) {
  element.style.setProperty("--size", size);
  return element;
}

/** Spell the address of a view. It starts with "#", so no link leaves the page. */
function address(view, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)).toString();
  return `#/${view}${query && "?"}${query}`;
}

/** Draw the first items of a list, with a button for more. Drawing thousands would make typing slow. */
function windowed(items, draw, step = 30) {
  const list = h("div.items");
  const more = h("button.more", { click: () => extend().querySelector("a")?.focus({ preventScroll: true }) });
  function extend() {
    const start = list.childElementCount;
    list.append(...items.slice(start, start + step).map(draw));
    more.textContent = `Show more (${number(items.length - list.childElementCount)} left)`;
    more.hidden = list.childElementCount === items.length;
    return list.children[start];
  }
  extend();
  return [list, more];
}

const isGiven = (value) => value !== null && value !== undefined && value !== false;
const number = new Intl.NumberFormat("en").format;
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const link = (view, parameters, ...children) => h("a", { href: address(view, parameters) }, children);
const quiet = (...children) => h("p.quiet", null, children);
const command = (words) => h("p.command", null, `backlog-memory ${words}`);
const facts = (...parts) => h("p.facts", null, parts.flat().filter(Boolean).map((part) => h("span", null, part)));
const heading = (title, ...below) => h("header.heading", null, h("h1", null, title), below);
const section = (title, aside, ...body) => h("section", null, h("header", null, h("h2", null, title), aside), body);
const missing = (what) => [heading(`No such ${what}`, quiet("The link may come from another version of this page."))];
