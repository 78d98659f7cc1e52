"""A question's labels, in two levels. Each is a code with an id, so a new name touches no row."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

from handful.core.errors import HandfulError, listed, quoted
from handful.core.labels import Label, child_of, label_text, parent_of, under
from handful.core.limits import LABELS
from handful.core.spelling import as_known, code_key, spelling_key

_LONGEST_NAME = 400


class Code(NamedTuple):
    """One label of a codebook. Its times are numbers of a project's steps, and 0 means never."""

    step: int
    question: int
    id: int
    label: Label
    description: str = ""
    own: str = ""  # The user's own code for it, such as 12.
    declared: bool = True  # If false, it was only typed in a cell, and goes with its last row.
    former: Sequence[str] = ()  # The names that it had before.
    born: int = 0  # When it was added, if an audit's earlier answers may have missed it.
    split: int = 0  # When it was last split.
    retired: int = 0  # When it was deleted or merged.
    successor: int | None = None  # The id of the code that it was merged into.


class Entry(NamedTuple):
    """A line of a user's codebook."""

    label: Label
    description: str = ""
    own: str = ""


@dataclass(frozen=True)
class Codebook:
    """A question's codes by id. An edit returns a copy, whose changed codes carry its `step`."""

    codes: Mapping[int, Code] = field(default_factory=dict)
    question: int = 0
    step: int = 1

    @cached_property
    def live(self) -> list[Code]:
        """The codes that have been neither deleted nor merged."""
        return [code for code in self.codes.values() if not code.retired]

    @cached_property
    def aliases(self) -> dict[str, Label]:
        """Map the `code_key` of each user's own code, and of each child's name, to its label."""
        names = {code_key(code.label) for code in self.live}
        pairs = [(key, codes[0].label) for key, codes in self._children.items() if len(codes) == 1]
        for code in self.codes.values():
            if code.successor and code.own and (current := self._current(code)):
                pairs.append((code.own, current.label))
        pairs += [(code.own, code.label) for code in self.live if code.own]
        return {code_key(key): label for key, label in pairs if code_key(key) not in names}

    @property
    def former_names(self) -> list[tuple[str, Label]]:
        """Each name that was changed or merged, with the label that it stands for now."""
        pairs = ((code, self._current(code)) for code in self.codes.values())
        return [(name, current.label) for code, current in pairs if current for name in code.former]

    def with_former(self, names: Sequence[tuple[str, Label]]) -> Self:
        """Return a copy that also knows another codebook's `former_names`."""
        book = self.with_typed((label for _, label in names), touches_audit=False)
        for name, label in names:
            code = book.require(label, former=True)
            book = book.with_codes([code._replace(former=[*code.former, name])])
        return book

    def offered(self, used: Collection[int]) -> list[Code]:
        """Return the codes that a row can get. A parent is one only if it is among the `used`."""
        kept = [code for code in self.live if code.declared or code.id in used]
        parents = {_key(parent) for code in kept if (parent := parent_of(code.label))}
        return [code for code in kept if code.id in used or _key(code.label) not in parents]

    def find(self, label: Label, former: bool = False) -> Code | None:
        """Find a code by its label, its bare name or, with `former`, a label that it has had."""
        if code := self._by_label.get(repr(label)):
            return code
        key = _key(label)
        if code := self._by_label.get(key):
            return code
        children = self._children.get(key, ())
        if len(children) > 1:
            raise HandfulError(
                f"{quoted(str(label))} could be {listed(code.label for code in children)}. Write "
                "it with its parent."
            )
        if children:
            return children[0]
        return self._by_former.get(key) if former else None

    def require(self, label: Label, former: bool = False) -> Code:
        if match := self.find(label, former):
            return match
        raise HandfulError(
            f"There is no label {quoted(str(label))}. Choose from: "
            f"{listed((code.label for code in self.live), 20)}."
        )

    def trace(self, code_id: int, basis: int) -> tuple[Code | None, bool]:
        """Follow a code that was given at the step `basis` through any merges.

        Return the code that it is now, or None if it was deleted, and whether it was split since.
        """
        code, is_split = self.codes.get(code_id), False
        while code is not None:
            is_split |= code.split > basis
            if not code.retired:
                break
            basis = max(basis, code.retired)
            code = self.codes.get(code.successor or 0)
        return code, is_split

    def with_typed(self, labels: Iterable[Label], touches_audit: bool = True) -> Self:
        """Return a copy with an undeclared code for each of these labels that is new."""
        book, labels = self, [*labels]
        born = self.step if touches_audit else 0
        # Children go first, so that a bare name finds a child that is added with it.
        for has_parent in (True, False):
            level = (label for label in labels if bool(parent_of(label)) == has_parent)
            new = {_key(label): label for label in level if not book.find(label, former=True)}
            book = book.with_new(new.values(), declared=False, born=born)
        return book

    def with_new(self, labels: Iterable[Label], declared: bool = True, born: int = 0) -> Self:
        """Return a copy with a new code for each label."""
        blank = Code(self.step, self.question, 0, "", declared=declared, born=born)
        numbered = enumerate(labels, max(self.codes, default=0) + 1)
        return self.with_codes(blank._replace(id=at, label=label) for at, label in numbered)

    def with_codes(self, codes: Iterable[Code]) -> Self:
        """Return a copy in which these codes replace those with their ids, or are added."""
        changed = {c.id: c._replace(step=self.step) for c in codes if c != self.codes.get(c.id)}
        book = replace(self, codes={**self.codes, **changed}) if changed else self
        if len(book.live) > LABELS:
            raise HandfulError(
                f"There are {len(book.live):,} labels, and the limit is {LABELS:,}. Check that "
                "the label column holds labels, and not identifiers."
            )
        return book

    def with_entries(self, entries: Sequence[Entry]) -> Self:
        """Return a copy that takes in the lines of a user's codebook."""
        entries = _join_entries(entries)
        book = self.rename([*self._renames_in(entries).items()])
        book = book.with_new((e.label for e in entries if not book.find(e.label)), born=self.step)
        taken = {code_key(entry.own) for entry in entries if entry.own}
        book = book.with_codes(c._replace(own="") for c in book.live if code_key(c.own) in taken)
        pairs = ((book.require(entry.label), entry) for entry in entries)
        book = book.with_codes(
            code._replace(
                description=entry.description or code.description,
                own=entry.own or code.own,
                declared=True,
            )
            for code, entry in pairs
        )
        # A code that these edits have left as it was keeps its earlier step.
        unchanged = (c for c in self.live if book.codes[c.id]._replace(step=c.step) == c)
        return replace(book, codes={**book.codes, **{code.id: code for code in unchanged}})

    def _renames_in(self, entries: Sequence[Entry]) -> dict[Label, Label]:
        """Map each label that the entries rename to its new name.

        An entry renames a label that is not listed itself, if it has that label's own code, or its
        bare name under a new parent.
        """
        listed_keys = {_key(entry.label) for entry in entries}
        unlisted = [code for code in self.live if _key(code.label) not in listed_keys]
        by_own_code = {code_key(code.own or code.label): code for code in unlisted}
        by_name = {_key(child_of(code.label)): code for code in unlisted if not code.own}
        renames: dict[Label, Label] = {}
        for label, _, own_code in entries:
            old = by_own_code.pop(code_key(own_code), None) if own_code else None
            if not old and parent_of(label) and _key(label) not in self._by_label:
                old = by_name.pop(_key(child_of(label)), None)
            if old:
                renames[old.label] = self.spell(label, old.label)
        return renames

    def spell(self, new: Label, old: Label | None = None) -> Label:
        """Return a typed name as the codebook spells it, or as typed if it respells `old`."""
        if isinstance(new, str):
            new = _checked_name(new)
        alike = self._by_spelling.get(spelling_key(new)) or [c.label for c in self.live[:1]]
        known = as_known(new, alike or [new])
        if isinstance(known, str) and old is not None and _key(known) == _key(old):
            return new
        if (parent := parent_of(known)) and (siblings := self._by_parent.get(_key(parent))):
            return under(parent_of(siblings[0].label), child_of(known))
        return known

    def new_name(self, old: Label, new: Label) -> Label:
        """Return the full label that `old` gets when a person renames it to `new`.

        A child that is given a bare name stays under its parent, unless that is another label.
        """
        code, new = self.find(old), self.spell(new, old)
        if code is None:
            return new
        if (known := self.find(new)) and known != code and not parent_of(new):
            is_meant = not parent_of(known.label) or parent_of(known.label) == parent_of(code.label)
            if is_meant:
                return known.label
        return self.spell(new if parent_of(new) else under(parent_of(code.label), new), code.label)

    def rename(self, pairs: Sequence[tuple[Label, Label | None]]) -> Self:
        """Rename labels all at once. A new name that is in use merges the two, and None deletes.

        Children follow their parent.
        """
        labels = {code.id: code.label for code in self.live} | self._new_labels(pairs)
        survivors: dict[Label, Code] = {}
        retired = []
        # Codes that keep their names go first, so that renamed ones are merged into them.
        for code in sorted(self.live, key=lambda code: labels[code.id] != code.label):
            new = labels[code.id]
            if repr(new) != repr(code.label):
                code = code._replace(former=[*code.former, label_text(code.label)])
            if new is None:
                retired.append(code._replace(retired=self.step))
            elif survivor := survivors.get(new):
                retired.append(code._replace(retired=self.step, successor=survivor.id))
                survivors[new] = survivor._replace(
                    description=f"{survivor.description} {code.description}".strip(),
                    declared=survivor.declared or code.declared,
                    born=min(survivor.born, code.born),
                )
            else:
                survivors[new] = code._replace(label=new)
        return self.with_codes([*retired, *survivors.values()])

    def split(self, old: Label, parts: Sequence[Label]) -> Self:
        """Split a label, whose rows are asked again. A part with no parent gets the old one's."""
        code = self.require(old)
        labels = []
        for part in parts:
            whole = part if parent_of(part) else under(parent_of(code.label), part)
            labels.append(known.label if (known := self.find(part)) else self.spell(whole))
        if len({*map(_key, labels)}) < 2:
            raise HandfulError(
                f"A split needs two labels or more. If {quoted(str(code.label))} stays, name it "
                "too."
            )
        book = self.with_new({_key(y): y for y in labels if not self.find(y)}.values())
        book = book.with_codes([code._replace(split=self.step, declared=False)])
        return book.with_codes(book.require(y)._replace(declared=True, born=0) for y in labels)

    def _new_labels(self, pairs: Sequence[tuple[Label, Label | None]]) -> dict[int, Label | None]:
        """Map the id of each renamed code, and of each of its children, to its new label."""
        named: dict[int, Label | None] = {}
        followers: dict[int, Label | None] = {}
        for old, new in pairs:
            children = self._by_parent.get(_key(old), [])
            if children and new is not None and parent_of(new):
                raise HandfulError(
                    f"{quoted(str(old))} has children, and a codebook has two levels. Move them "
                    "first."
                )
            for code in children:
                followers[code.id] = None if new is None else under(new, child_of(code.label))
            if not children or _key(old) in self._by_label:
                code_id = self.require(old).id
                if code_id in named and (new, named[code_id]) != (None, None):
                    is_removed = None in (new, named[code_id])
                    how = "both removed and renamed" if is_removed else "renamed twice"
                    raise HandfulError(f"{quoted(str(old))} cannot be {how}. Change it once.")
                named[code_id] = new
        return followers | named

    def _current(self, code: Code) -> Code | None:
        return self.trace(code.id, 0)[0]

    @cached_property
    def _by_parent(self) -> dict[str, list[Code]]:
        children = defaultdict(list)
        for code in self.live:
            if parent := parent_of(code.label):
                children[_key(parent)].append(code)
        return children

    @cached_property
    def _by_label(self) -> dict[str, Code]:
        return {key(code.label): code for key in (_key, repr) for code in self.live}

    @cached_property
    def _by_spelling(self) -> dict[str, list[Label]]:
        labels = defaultdict(list)
        for code in self.live:
            labels[spelling_key(code.label)].append(code.label)
        return labels

    @cached_property
    def _children(self) -> dict[str, list[Code]]:
        """Map the key of each bare name to the codes that have it under some parent."""
        children = defaultdict(list)
        for code in self.live:
            if parent_of(code.label):
                children[_key(child_of(code.label))].append(code)
        return children

    @cached_property
    def _by_former(self) -> dict[str, Code]:
        by_former: dict[str, Code] = {}
        for code in self.codes.values():
            if current := self._current(code):
                names = [*code.former, *map(child_of, code.former), *filter(None, [code.own])]
                by_former |= dict.fromkeys(map(_key, names), current)
        return by_former


def _checked_name(typed: str) -> str:
    name = " ".join(typed.split())
    if not 0 < len(name) <= _LONGEST_NAME:
        raise HandfulError(
            f"There is a blank label, or a long one. A name has 1 to {_LONGEST_NAME} characters."
        )
    if not any(character.isprintable() and character != " " for character in name):
        raise HandfulError("A label's name has no visible character. Type it again.")
    return name


def _key(label: Label) -> str:
    return re.sub(" ?> ?", " > ", spelling_key(label))


def _join_entries(entries: Iterable[Entry]) -> list[Entry]:
    """Join the entries that have the same label into one."""
    joined: dict[str, Entry] = {}
    for entry in entries:
        label, description, own_code = joined.get(_key(entry.label), Entry(entry.label))
        description = f"{description} {entry.description}".strip()
        joined[_key(entry.label)] = Entry(label, description, own_code or entry.own)
    return [*joined.values()]
