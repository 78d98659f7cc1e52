// The messages about a person's actions: news of what was done, and refusals.

import { update } from "./view.js";

const NEWS_MILLISECONDS = 8000;
export const messages = { news: null, refusals: [] };
let timer;

// News goes away after a while, unless it has `details`.
export function showNews(text, { canUndo = false, details = [] } = {}) {
  messages.news = { text, canUndo, details };
  clearTimeout(timer);
  if (details.length) return;
  timer = setTimeout(() => {
    forgetNews();
    update();
  }, NEWS_MILLISECONDS);
}

export function forgetNews() {
  messages.news = null;
}

// A refusal goes away with the next action, unless it `lasts`, as one of an unsaved label should.
export function refuse(text, lasts = false) {
  if (!messages.refusals.some((each) => each.text === text)) {
    messages.refusals.push({ text, lasts });
  }
  update();
}

export function dismiss(text) {
  messages.refusals = messages.refusals.filter((each) => each.text !== text);
}

export function forgetRefusals() {
  messages.refusals = messages.refusals.filter(({ lasts }) => lasts);
}
