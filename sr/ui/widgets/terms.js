// Text in which each term explains itself on hover, focus or tap.
// @ts-nocheck
import { h, showTip, showTipAt } from "./dom.js";
import { site } from "./state.js";

let pattern, meanings;

export function explained(text) {
  meanings ??= Object.fromEntries(Object.entries(site.glossary).map(([term, meaning]) => [term.toLowerCase(), meaning]));
  const terms = () => Object.keys(site.glossary).sort((a, b) => b.length - a.length).join("|");
  pattern ??= new RegExp(`\\[([^\\]]+)\\]\\((https://arxiv[.]org/[^)]+)\\)|(?<![\\p{L}-])(σ[xy]?|features|hallucination maps|DCT channels|${terms()}|Luma|Truth|Ring)(?![\\p{L}-])`, "gu");
  const [parts, seen] = [[], new Set()];
  let end = 0;
  for (const { 0: whole, 1: words, 2: href, 3: term, index } of text.matchAll(pattern)) {
    const meaning = term && (meanings[term.toLowerCase().replace(/^σ./, "σ")] ?? meanings[term.toLowerCase().slice(0, -1)]);
    if (term && seen.has(meaning)) continue;
    seen.add(meaning);
    parts.push(text.slice(end, index), term ? termOf(term, meaning) : h("a", { href, target: "_blank", rel: "noopener" }, words));
    end = index + whole.length;
  }
  return [...parts, text.slice(end)];
}

function termOf(term, meaning) {
  const [show, hide] = [(event) => showTipAt(event.currentTarget, meaning), () => showTip()];
  const listeners = { onpointerenter: show, onfocus: show, onclick: show, onmouseleave: hide, onblur: hide };
  return h("span", { class: "term", role: "term", tabindex: 0, "aria-description": meaning, ...listeners }, term);
}
