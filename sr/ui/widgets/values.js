// Reads and checks values by each control's own description. Links and typed text both go through here.

/**
 * A control, as `layout.py` describes it.
 * @typedef {object} Control
 * @property {string} key
 * @property {string} label
 * @property {unknown} default
 * @property {[number, number, number] | null} span The least, the most and the step.
 * @property {boolean} whole Whether it takes only whole numbers.
 * @property {boolean} cyclic Whether a number past its span wraps around.
 * @property {{value: unknown}[]} options
 * @property {string} pattern A regular expression that a text must match, or "".
 * @property {string} hint An example of such a text.
 */

/**
 * Tell whether a control could have this value.
 * @param {Control} control
 * @param {unknown} value
 * @returns {boolean}
 */
export function isValid(control, value) {
  if (value === null) return control.default === null;
  if (control.span) {
    const [least, most] = control.span;
    return typeof value === "number" && value >= least && value <= most && (!control.whole || Number.isInteger(value));
  }
  if (Array.isArray(control.default)) return Array.isArray(value) && value.every((item) => isChoice(control, item));
  if (typeof value !== typeof control.default) return false;
  if (control.pattern && !new RegExp(`^(?:${control.pattern})$`).test(String(value))) return false;
  return isChoice(control, value);
}

/**
 * @param {Control} control
 * @param {unknown} value
 */
function isChoice(control, value) {
  return control.options.length === 0 || control.options.some((option) => option.value === value);
}

/**
 * Write a value for the page's address.
 * @param {unknown} value
 */
export function toLink(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/**
 * Read a value from the page's address, or throw if the control could not have it.
 * @param {Control} control
 * @param {string} text
 * @returns {unknown}
 */
export function fromLink(control, text) {
  const value = typeof control.default === "string" ? text : JSON.parse(text);
  if (!isValid(control, value)) throw new RangeError(`${control.key} cannot be ${text}`);
  return value;
}

/**
 * Read what a visitor typed, or throw an error that says what the box takes. A number is brought into its span.
 * @param {Control} control
 * @param {string} text
 * @returns {string | number | null}
 */
export function fromTyping(control, text) {
  if (!control.span) {
    if (!isValid(control, text)) throw new RangeError(`Write it like ${control.hint}.`);
    return text;
  }
  if (text === "" && control.default === null) return null;
  const [least, most] = control.span;
  const number = readNumber(text, control.whole);
  if (!Number.isFinite(number)) throw new RangeError(`Type a number from ${least} to ${most}.`);
  if (control.cyclic && number !== most) return ((number % most) + most) % most;
  const inside = Math.min(most, Math.max(least, number));
  return Number(inside.toFixed(control.whole ? 0 : 3));
}

/**
 * Read a number as people write it: with a unit, a decimal comma, or separators between its thousands.
 * @param {string} text
 * @param {boolean} isWhole In a whole number, a comma or point before three digits separates thousands.
 */
function readNumber(text, isWhole) {
  let digits = text.replace(/^[×x]\s*|\s*(px|pixels?|[×x°])$/gi, "").replace("−", "-");
  if (isWhole && /^\d{1,3}([,.'\s]\d{3})+$/.test(digits)) digits = digits.replace(/\D/g, "");
  return digits === "" ? Number.NaN : Number(digits.replace(",", "."));
}
