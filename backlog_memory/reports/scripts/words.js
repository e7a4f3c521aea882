// What a search asks for. Like the command, it takes no notice of case, accents or a word's ending.

const ACCENT = "[\\u0300-\\u036f]";
const decomposed = (text) => text.normalize("NFD");
const letters = (text) => [...text].map((one) => `${one.replace(/[\\^$.*+?()[\]{}|]/, "\\$&")}${ACCENT}*`).join("");

/** Spell the pattern for a word, which also fits its singular and its plural. */
function wordPattern(word) {
  const [, beforeY] = word.match(/^([a-z]+[b-df-hj-np-tv-z])(?:y|ie[sd])$/i) ?? [];
  if (beforeY?.length > 2) return `${letters(beforeY)}(?:y|ie[sd]?)`;
  const [, stem, ending] = word.match(/^([a-z]{3,}?)(ing|e[sd]|s)$/i) ?? [];
  if (!stem || /ss$/i.test(word)) return letters(word);
  // So short a stem is a part of too many other words.
  return stem.length > 3 ? `${letters(stem)}(?:${ending})?` : `${letters(stem)}(?:${ending}|e?\\b)`;
}

/** Read a query as terms: words, quoted phrases, and `PATH:LINE[-LINE]`. A ref may be pasted in its brackets. */
function termsOf(query) {
  const plain = decomposed(query).replace(new RegExp(ACCENT, "g"), "").replace(/\[(\S+#\w+)\]/g, "$1");
  const pieces = [...plain.matchAll(/["“]([^"”]*)["”]?|(\S+)/g)].map(([, phrase, word]) => (phrase ?? word).trim());
  return pieces.filter(Boolean).map((piece) => {
    const [, path, first, last = first] = piece.match(/^(.+):(\d+)(?:[-–](\d+))?$/) ?? [];
    const pattern = new RegExp(piece.split(/\s+/).map(wordPattern).join("\\p{L}{0,3}[^\\p{L}\\p{N}]+"), "iu");
    return { pattern, path, first: Number(first), last: Number(last) };
  });
}

const hasTerms = (text, terms) => terms.every(({ pattern }) => pattern.test(decomposed(text)));

/** Tell whether a place has the lines that a term names. One that is tied to no lines is about all of them. */
function hasLines(place, { path, first, last }) {
  if (!path || !`/${place.path}`.endsWith(`/${path}`)) return false;
  return place.lines.length ? place.lines.some(([start, end]) => start <= last && first <= end) : !place.stale;
}

function marked(text, terms) {
  if (!terms.length) return text;
  const any = new RegExp(`(${terms.map(({ pattern }) => pattern.source).join("|")})`, "iu");
  return decomposed(text).split(any).map((part, at) => (at % 2 ? h("mark", null, part.normalize()) : part.normalize()));
}
