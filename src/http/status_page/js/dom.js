// Builds and updates the document. A string only ever becomes a text node, never markup.

/** @typedef {Node | string | null | undefined | false} Child */

/** Control codes and the marks that reorder text, which would let one name pass for another. */
const UNPRINTABLE = /[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu;

/** @param {string} text */
export function printable(text) {
  return text.replace(UNPRINTABLE, (code) => `\\u{${code.charCodeAt(0).toString(16)}}`);
}

/**
 * @param {string} selector a tag and its classes, such as `td.number`
 * @param {...Child} children
 */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".").filter(Boolean);
  const element = document.createElement(tag ?? "div");
  if (classes.length > 0) element.classList.add(...classes);
  element.append(...nodes(children));
  return element;
}

/**
 * Returns `element`, with these attributes. A name that starts with `--` is a CSS variable.
 * @param {HTMLElement} element
 * @param {Record<string, string | number | null | undefined>} attributes
 */
export function having(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null) continue;
    if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else element.setAttribute(name, printable(String(value)));
  }
  return element;
}

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`index.html has no #${id}`);
  return element;
}

/** The nearest match around what was clicked. @param {Event} event @param {string} selector */
export function target(event, selector) {
  return event.target instanceof Element ? event.target.closest(selector) : null;
}

/**
 * Makes `parent` hold `children`, changing only what differs, so that focus, a selection and a
 * click in progress all survive a refresh.
 * @param {Node} parent
 * @param {...Child} children
 */
export function update(parent, ...children) {
  const wanted = nodes(children);
  const present = [...parent.childNodes];
  wanted.forEach((node, at) => {
    const old = present[at];
    if (!old) parent.appendChild(node);
    else if (!old.isEqualNode(node)) morph(old, node);
  });
  present.slice(wanted.length).forEach((node) => node.remove());
}

/** @param {ChildNode} old @param {Node} node */
function morph(old, node) {
  if (
    !(old instanceof HTMLElement && node instanceof HTMLElement) ||
    old.tagName !== node.tagName
  ) {
    old.replaceWith(node);
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!node.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of node.attributes) {
    // The content security policy forbids setting `style` as an attribute.
    if (name === "style") old.style.cssText = value;
    else old.setAttribute(name, value);
  }
  update(old, ...node.childNodes);
}

/** @param {Child[]} children @returns {Node[]} */
function nodes(children) {
  return children.flatMap((child) => {
    if (!child) return [];
    return typeof child === "string" ? document.createTextNode(printable(child)) : child;
  });
}
