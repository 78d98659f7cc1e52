// What the page tells a person of their own actions: what was done, and what was refused.

import { update } from "./view.js";

const NEWS_MILLISECONDS = 8000;
export const messages = { news: null, refusals: [] };
let timer;

// News with `details` stays until it is closed.
export function tell(text, { canUndo = false, details = [] } = {}) {
  messages.news = { text, canUndo, details };
  clearTimeout(timer);
  if (!details.length) timer = setTimeout(() => (forgetNews(), update()), NEWS_MILLISECONDS);
}

export function forgetNews() {
  messages.news = null;
}

// One that `lasts` tells of a label that was not saved, so it stays until it is dismissed.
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
