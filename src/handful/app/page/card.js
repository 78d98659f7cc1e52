// One row at a time. The next rows are already here, so a key never waits for the server, and the
// row on show never changes under the person's fingers.

import { button, empty, fill, h, percent, prose, quiet, words } from "./dom.js";
import { ask, change, link, state } from "./server.js";

const SHOWN = 9;
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("_", " ").trim();

export function rowCard(root, forAudit, finished) {
  let row, queue = [], options = [], active = 0, picked = new Set();
  let loadedAt, isLoading, isLoaded, undoing = 0;
  const done = new Set(), made = new Set(), held = [];
  const [text, list] = [h("div.row"), h("div.options", { role: "listbox", id: "options", ariaLabel: "Labels" })];
  const finder = h("input.finder", {
    type: "text", dir: "auto", autocomplete: "off", role: "combobox", ariaExpanded: "true", "aria-controls": "options",
    ariaLabel: "Find a label, or make one", placeholder: "Type to find a label, or to make one",
    oninput: () => drawOptions(0),
  });
  // Where a label starts with a digit, digits are for finding it.
  const hasShortcuts = () => !state.labels.some((label) => /^\d/.test(label.name));
  const key = (name, action) => h("span", null, h("kbd", null, name), action);
  const hints = h("div.hints", null,
    key("1–9", state.multiLabel ? "tick" : "choose"),
    key("Enter", state.multiLabel ? "done" : "take the marked one"),
    key("→", "skip"), key("Ctrl Z", "undo"),
    h("span.grow"), state.multiLabel && button("Done", () => answer([...picked]), ".primary"), button("Skip", skip),
  );
  const card = h("div.card.labeller", null, text, h("div.chooser", null, finder, list), hints);

  function names() {
    const all = new Set([...state.labels.map((label) => label.name), ...made]);
    const ranked = forAudit ? [] : row.ranked.map(([name]) => name).filter((name) => all.has(name));
    return [...new Set([...ranked, ...all])];
  }

  function drawOptions(mark) {
    const typed = fold(finder.value), chances = new Map(forAudit ? [] : row.ranked);
    const matching = names().filter((name) => typed.split(" ").every((word) => fold(name).includes(word)));
    const closeness = (name) => (fold(name) === typed) + fold(name).startsWith(typed);
    if (typed) matching.sort((a, b) => closeness(b) - closeness(a));
    options = matching.filter((name, at) => at < SHOWN || picked.has(name)).map((name) => ({ name }));
    if (typed && !matching.some((name) => fold(name) === typed)) options.push({ name: finder.value.trim(), isNew: true });
    active = mark ?? (chances.size && !state.multiLabel ? 0 : -1);
    fill(list, options.map(({ name, isNew }, at) =>
      h("div.option", {
        role: "option", id: `option-${at}`, onclick: () => choose(at),
        ariaSelected: String(at === active), ariaChecked: state.multiLabel ? String(picked.has(name)) : null,
      },
        h("kbd", null, typed || at >= SHOWN || !hasShortcuts() ? (isNew ? "+" : "·") : String(at + 1)),
        h("span.name", null, isNew && "New label: ", picked.has(name) && "✓ ", words(name)),
        chances.get(name) >= 0.005 && h("span.chance", { title: "The model's guess" },
          h("i", { style: { width: `${4 * chances.get(name)}rem` } }), percent(Math.min(chances.get(name), 0.99))),
      )),
      matching.length > SHOWN && quiet(`Type to find the other ${matching.length - SHOWN}.`),
      !options.length && quiet("There are no labels yet. Type one and press Enter."),
    );
    finder.setAttribute("aria-activedescendant", active < 0 ? "" : `option-${active}`);
  }

  function show(next) {
    row = next;
    picked = new Set();
    finder.value = "";
    if (!row) {
      const isOver = isLoaded && (forAudit || state.learned >= 0);
      return fill(root, isOver ? finished() : empty("Getting ready", quiet("The first rows are being read. The first run also downloads the encoder.")));
    }
    card.dataset.key = row.key;
    fill(text, h("p.quiet.where", null, `Row ${row.number}`), prose(row.text, ".text"),
      h("dl", null, row.cells.map(([name, cell]) => h("div", null, h("dt", null, words(name)), h("dd", null, words(cell))))));
    drawOptions();
    if (!card.isConnected) fill(root, card);
    finder.focus({ preventScroll: true });
  }

  async function send(edit) {
    const own = row;
    done.add(own.key);
    show(queue.shift());
    if (edit && !(await change(edit))) done.delete(own.key);
    (edit?.answers?.[own.key] ?? []).forEach((name) => setTimeout(() => made.delete(name), 3000));
  }

  const answer = (labels) => send({ kind: "label", answers: { [row.key]: labels }, first: true });

  function skip() {
    // An audit needs every row, so a skipped one comes back.
    if (!forAudit) return send({ kind: "skip", key: row.key });
    queue.push(row);
    show(queue.shift());
  }

  function choose(at) {
    const option = options[at];
    if (!option) return;
    if (option.isNew) made.add(option.name);
    if (!state.multiLabel) return answer([option.name]);
    picked.delete(option.name) || picked.add(option.name);
    finder.value = "";
    drawOptions();
    finder.focus();
  }

  async function load() {
    const moment = [state.learned, state.revision, state.audit.size].join();
    const isIdle = !row && !link.waiting.length;
    if (isLoading || undoing || (moment === loadedAt && !isIdle)) return;
    [isLoading, loadedAt] = [true, moment];
    const rows = await ask(`api/queue?audit=${forAudit}`).catch(() => (loadedAt = undefined));
    isLoading = false;
    if (!rows || undoing) return;
    const order = new Map(forAudit ? queue.map((each, at) => [each.key, at]) : []);
    queue = rows.filter((each) => !done.has(each.key) && each.key !== row?.key);
    queue.sort((a, b) => (order.get(a.key) ?? 1e9) - (order.get(b.key) ?? 1e9) || 0);
    isLoaded = true;
    if (!row) show(queue.shift());
    if (row) load();
  }

  // It says whether the key did something other than type.
  function press({ key, repeat }) {
    const digit = !finder.value && hasShortcuts() && /^[1-9]$/.test(key) && key <= options.length;
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    const action =
      (digit && (() => choose(key - 1))) ||
      (key === "Enter" && (() => (active < 0 ? state.multiLabel && answer([...picked]) : choose(active)))) ||
      (key === "ArrowRight" && !finder.value && skip) ||
      (key === "Escape" && (() => ((finder.value = ""), drawOptions()))) ||
      (step && (() => drawOptions(Math.max(0, Math.min(options.length - 1, active + step)))));
    // A key that is held down would label rows that nobody has read.
    if (action && (step || !repeat)) action();
    return Boolean(action);
  }

  show();
  load();
  return {
    update: load,
    undoing: () => undoing++,
    undone([back]) {
      undoing--;
      done.delete(back?.key);
      if (back && !back.labels && back.inAudit === forAudit) {
        queue = [row, ...queue].filter((each) => each && each.key !== back.key);
        show(back);
      }
      for (const event of undoing ? [] : held.splice(0)) {
        if (!row || press(event) || event.key.length > 1) continue;
        finder.value += event.key;
        drawOptions(0);
      }
      load();
    },
    key(event) {
      const isElsewhere = event.target !== finder && event.target.matches("input, select");
      const isPressing = event.key === "Enter" && event.target.matches("a, button");
      if (!row || isElsewhere || isPressing || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
      // Keys that follow an undo are meant for the row that it brings back.
      if (undoing && event.key !== "Tab" ? held.push(event) : press(event)) event.preventDefault();
      else if (event.key.length === 1 && event.key !== " ") finder.focus();
    },
  };
}
