// The answer that a person is putting together for one row, and what each key does to it. The card
// under Label and the drawer under Review both use it.

import { counted, quoted } from "../format.js";
import { labelNames } from "../outbox.js";
import { state } from "../server.js";
import { locate, passageOf } from "./chips.js";
import { matches } from "./matching.js";

export const TONE_KEYS = { "+": "positive", "-": "negative", "=": "neutral", "*": "mixed" };
const READING_MILLISECONDS = 250; // An Enter sooner than this was meant for the row before.
// "No topic" saves at once, but other answers end in Enter, so one often follows it from habit.
const HABIT_MILLISECONDS = 1200;
let noneSavedAt = -Infinity;

export class Draft {
  typed = "";
  active = undefined; // the place of the option that the arrows have moved to
  asking = ""; // "option" or "tone", which a second Enter confirms, or a "topic" that is lacking
  marked = null; // words that were selected before there was a label for them
  isTouched = false;
  shownAt = performance.now();

  // It starts from `restored` labels, or else from the person's, or else from the model's.
  // `save` is given the finished mentions.
  constructor(row, save, restored) {
    const own = restored ?? row.given, start = own ?? row.predicted ?? [];
    this.row = row;
    this.save = save;
    this.mentions = start.map((mention) => ({ ...mention, isModels: !own }));
    this.current = this.mentions[0];
    this.known = state.work.labels;
  }

  // A chip follows its label when that is renamed, and goes when it is deleted.
  followLabels() {
    for (const mention of [...this.mentions]) {
      const id = this.known.find(({ name }) => name === mention.label)?.id;
      const label = state.work.labels.find((each) => each.id === id);
      if (label) mention.label = label.name;
      else if (id || mention.isModels) this.drop(mention);
    }
    this.known = state.work.labels;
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

  // What must be confirmed before an option is taken, if anything.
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

  // A typed name never takes a label off. A number or a click does, once it is the person's own.
  choose(name) {
    const mention = this.mentions.find(({ label }) => label === name), wasTyped = this.typed.trim();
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
    const { passages, text } = this.row,
      passage = this.marked ?? (this.current && passageOf(this.current, this.row));
    const start = passage ? locate(passage, text)?.start : undefined;
    const at = passages.findLastIndex((each) => locate(each, text)?.start <= start);
    this.mark(passages.at((at + step) % passages.length));
  }

  finish() {
    const toneless = state.work.has_tones && this.mentions.find(({ tone }) => !tone);
    if (toneless && this.asking !== "tone") {
      return void Object.assign(this, { asking: "tone", current: toneless });
    }
    this.save(this.answer);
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

  // An input method's digit arrives as typed text, and needs no confirming.
  enter({ timeStamp }) {
    const option = this.activeOption,
      isKey = option?.isNear && /^\d$/.test(this.typed.normalize("NFKC"));
    if (!isKey && this.questionOn(option) && this.asking !== "option") {
      return void (this.asking = "option");
    }
    if (option) return this.choose(option.name);
    const isHasty = !this.isTouched &&
      (timeStamp - this.shownAt < READING_MILLISECONDS ||
        timeStamp - noneSavedAt < HABIT_MILLISECONDS);
    if (this.canFinish && !isHasty) this.finish();
  }

  // With several labels and nothing typed, the arrows move among the chips.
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

  // It gives what a key does, unless that is to type.
  actionOf(event) {
    const { key } = event, { has_several, has_tones, labels } = state.work;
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

  // A slip on 0 must not throw away the chips that a person has made, so it first only clears them.
  chooseNone() {
    if (this.mentions.every(({ isModels }) => isModels)) {
      noneSavedAt = performance.now();
      return this.save([]);
    }
    [...this.mentions].forEach((mention) => this.remove(mention));
  }

  // It says whether the key did something other than type. A key that is held down would label rows
  // that nobody has read.
  press(event) {
    const action = this.actionOf(event);
    if (action && (!event.repeat || event.key.startsWith("Arrow"))) action();
    return Boolean(action);
  }
}
