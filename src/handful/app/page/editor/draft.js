// The answer that a person is putting together for one row, and what each key does to it. The card
// under Label and the drawer under Review both use it.

import { counted, quoted } from "../format.js";
import { labelNames } from "../outbox.js";
import { state } from "../server.js";
import { locate, passageOf } from "./chips.js";
import { matches } from "./matching.js";

export const TONE_KEYS = { "+": "positive", "-": "negative", "=": "neutral", "*": "mixed" };
// An Enter that comes sooner than this after a row appears was meant for the row before.
const READING_MILLISECONDS = 250;
// "No topic" saves at once, but other answers end with Enter, so people often press it from habit.
// An Enter this soon after "No topic" is ignored.
const HABIT_MILLISECONDS = 1200;
let noneSavedAt = -Infinity;

export class Draft {
  typed = "";
  active = undefined; // the index of the option that the arrow keys have moved to
  // What the person is being asked. A second Enter confirms an "option" or a missing "tone", and
  // "topic" says that a tone needs a topic first.
  asking = "";
  marked = null; // words that were selected before there was a label for them
  isTouched = false;
  shownAt = performance.now();

  // It starts from `restored` labels, or else from the person's, or else from the model's.
  // `save` is given the finished mentions.
  constructor(row, save, restored) {
    const given = restored ?? row.given;
    const initial = given ?? row.predicted ?? [];
    this.row = row;
    this.save = save;
    this.mentions = initial.map((mention) => ({ ...mention, isModels: !given }));
    this.current = this.mentions[0];
    this.knownLabels = state.work.labels;
  }

  // Renames the chips whose labels have been renamed, and drops those that were deleted.
  followLabels() {
    for (const mention of [...this.mentions]) {
      const id = this.knownLabels.find(({ name }) => name === mention.label)?.id;
      const label = state.work.labels.find((each) => each.id === id);
      if (label) mention.label = label.name;
      else if (id || mention.isModels) this.drop(mention);
    }
    this.knownLabels = state.work.labels;
  }

  // Digits are shortcuts unless some label's name begins with one.
  get hasKeys() {
    return !labelNames().some((name) => /^\d/.test(name));
  }

  get options() {
    const known = new Set(state.work.labels.map(({ name }) => name));
    const made = new Set([...labelNames(), ...this.mentions.map(({ label }) => label)]);
    const labels = [
      ...state.work.labels,
      ...[...made].filter((name) => !known.has(name)).map((name) => ({ name })),
    ];
    return this.typed.trim() ? matches(this.typed, labels) : labels;
  }

  get activeOption() {
    return this.options[this.active ?? (this.typed.trim() ? 0 : -1)];
  }

  // Returns the question that must be confirmed before an option is taken, or "" if none.
  questionOn(option) {
    if (option?.isNear) return `Did you mean ${quoted(option.name)}? Enter takes it.`;
    if (!option?.isNew) return "";
    const { audit, teacher } = state.work;
    const costs = [
      audit.answered > 0 && `${counted(audit.answered, "random row")} will be asked again`,
      teacher.answered > 0 &&
      `the teacher's ${counted(teacher.answered, "answer")} will be set aside`,
    ].filter(Boolean);
    if (costs.length) return `With a new label, ${costs.join(", and ")}. Enter makes it.`;
    return /^\d+$/.test(option.name.normalize("NFKC"))
      ? "Enter makes this number a new label."
      : "";
  }

  type(typed) {
    Object.assign(this, { typed, active: undefined, asking: "" });
  }

  // Adds a label. If it is already the person's own, a number key or a click takes it off, but
  // typing its name does not.
  choose(name) {
    const mention = this.mentions.find(({ label }) => label === name);
    const wasTyped = this.typed.trim();
    this.type("");
    if (!state.work.has_several) {
      return this.save([{ label: name, passage: this.marked ?? mention?.passage }]);
    }
    if (mention && !mention.isModels && !wasTyped) return this.remove(mention);
    this.current = mention ?? { label: name, tone: this.row.tones?.[name] ?? null };
    if (!mention) this.mentions.push(this.current);
    this.edit(this.marked ? { passage: this.marked } : {});
    this.marked = null;
  }

  edit(changes) {
    Object.assign(this.current, changes, { isModels: false });
    Object.assign(this, { isTouched: true, asking: "" });
  }

  remove(mention) {
    this.drop(mention);
    Object.assign(this, { isTouched: true, asking: "" });
  }

  drop(mention) {
    this.mentions = this.mentions.filter((each) => each !== mention);
    if (this.current === mention) this.current = this.mentions.at(-1);
  }

  mark(passage) {
    if (this.current && state.work.has_several) this.edit({ passage });
    else Object.assign(this, { marked: passage, isTouched: true });
  }

  movePassage(step) {
    const { passages, text } = this.row;
    const passage = this.marked ?? (this.current && passageOf(this.current, this.row));
    const start = passage ? locate(passage, text)?.start : undefined;
    const at = passages.findLastIndex((each) => locate(each, text)?.start <= start);
    this.mark(passages.at((at + step) % passages.length));
  }

  // Saves the draft, after asking once about any topic that has no tone.
  finish() {
    const toneless = state.work.has_tones && this.mentions.find(({ tone }) => !tone);
    if (toneless && this.asking !== "tone") {
      Object.assign(this, { asking: "tone", current: toneless });
    } else {
      this.save(this.answer);
    }
  }

  get answer() {
    return this.mentions.map(({ label, tone, passage }) => ({
      label,
      tone,
      passage: this.marked ?? passage,
    }));
  }

  get canFinish() {
    const isAnswerEmpty = (this.row.given ?? this.row.predicted)?.length === 0;
    return this.mentions.length > 0 || (state.work.has_several && isAnswerEmpty);
  }

  enter({ timeStamp }) {
    const option = this.activeOption;
    // A number key from an input method arrives as typed text, and needs no confirming.
    const isNumberKey = option?.isNear && /^\d$/.test(this.typed.normalize("NFKC"));
    if (!isNumberKey && this.questionOn(option) && this.asking !== "option") {
      this.asking = "option";
      return;
    }
    if (option) return this.choose(option.name);
    const isHasty = !this.isTouched &&
      (timeStamp - this.shownAt < READING_MILLISECONDS ||
        timeStamp - noneSavedAt < HABIT_MILLISECONDS);
    if (this.canFinish && !isHasty) this.finish();
  }

  // Moves among the options or, with several labels a row and nothing typed, among the chips.
  move(step) {
    const { mentions, options } = this;
    if (state.work.has_several && !this.typed && mentions.length && this.active === undefined) {
      this.current = mentions.at((mentions.indexOf(this.current) + step) % mentions.length);
    } else {
      const from = this.active ?? (this.typed.trim() ? 0 : -1);
      Object.assign(this, {
        active: Math.max(0, Math.min(options.length - 1, from + step)),
        asking: "",
      });
    }
  }

  // Returns the function that a key should call, or undefined if the key should just type.
  actionOf(event) {
    const { key } = event;
    const { has_several, has_tones, labels } = state.work;
    if (key === "Enter") return () => this.enter(event);
    if (key === "ArrowDown" || key === "ArrowUp") {
      return () => this.move(key === "ArrowDown" ? 1 : -1);
    }
    if (key === "Escape" && (this.typed || this.active !== undefined)) return () => this.type("");
    if (this.typed) return;
    const keyed = this.hasKeys && labels.find((label) => String(label.key) === key);
    if (keyed) return () => this.choose(keyed.name);
    if (key === "0" && this.hasKeys && has_several) return () => this.chooseNone();
    if (TONE_KEYS[key] && has_tones && this.current) {
      return () => this.edit({ tone: TONE_KEYS[key] });
    }
    if (TONE_KEYS[key] && has_tones) return () => (this.asking = "topic");
    if (key === "Delete" && has_several && this.current) return () => this.remove(this.current);
    if ("<>".includes(key) && this.row.passages.length > 1) {
      return () => this.movePassage(key === ">" ? 1 : -1);
    }
  }

  // Saves "no topic". If the person has made chips, it only clears them, in case 0 was a slip.
  chooseNone() {
    if (this.mentions.every(({ isModels }) => isModels)) {
      noneSavedAt = performance.now();
      return this.save([]);
    }
    [...this.mentions].forEach((mention) => this.remove(mention));
  }

  // Acts on a key, and returns whether it had an action. A key that is held down acts only once, or
  // it would label rows that nobody has read.
  press(event) {
    const action = this.actionOf(event);
    if (action && (!event.repeat || event.key.startsWith("Arrow"))) action();
    return Boolean(action);
  }
}
