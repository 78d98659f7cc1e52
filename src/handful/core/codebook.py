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
    """Its times are the numbers of a project's steps, and 0 for never."""

    step: int
    question: int
    id: int
    label: Label
    description: str = ""
    own: str = ""  # the user's own code for it, such as 12
    declared: bool = True  # else it was only typed in a cell, and goes with its last row
    former: Sequence[str] = ()  # its earlier labels
    born: int = 0  # from when an audit's earlier answers may have missed it
    split: int = 0
    retired: int = 0
    successor: int | None = None  # the code that it was merged into


class Entry(NamedTuple):
    """A line of a user's codebook."""

    label: Label
    description: str = ""
    own: str = ""


@dataclass(frozen=True)
class Codebook:
    """An edit gives a new codebook, in which the codes that changed carry its `step`."""

    codes: Mapping[int, Code] = field(default_factory=dict)
    question: int = 0
    step: int = 1

    @cached_property
    def live(self) -> list[Code]:
        return [code for code in self.codes.values() if not code.retired]

    @cached_property
    def aliases(self) -> dict[str, Label]:
        """From the `code_key` of an own code, or of a child's bare name, to its label."""
        names = {code_key(code.label) for code in self.live}
        pairs = [(key, own[0].label) for key, own in self._children.items() if len(own) == 1]
        merged = ((c.own, self.trace(c.id, 0)[0]) for c in self.codes.values() if c.successor)
        pairs += [(own, now.label) for own, now in merged if own and now]
        pairs += [(code.own, code.label) for code in self.live if code.own]
        return {code_key(key): label for key, label in pairs if code_key(key) not in names}

    @property
    def former_names(self) -> list[tuple[str, Label]]:
        """Each name that was changed or merged, with the label that it stands for now."""
        pairs = ((code, self.trace(code.id, 0)[0]) for code in self.codes.values())
        return [(name, now.label) for code, now in pairs if now for name in code.former]

    def with_former(self, names: Sequence[tuple[str, Label]]) -> Self:
        """Take in another codebook's `former_names`."""
        book = self.with_typed((label for _, label in names), touches_audit=False)
        for name, label in names:
            code = book.require(label, former=True)
            book = book.with_codes([code._replace(former=[*code.former, name])])
        return book

    def offered(self, used: Collection[int]) -> list[Code]:
        """The codes that a row can get. A parent is one only where a person has given it alone."""
        kept = [code for code in self.live if code.declared or code.id in used]
        parents = {_key(parent) for code in kept if (parent := parent_of(code.label))}
        return [code for code in kept if code.id in used or _key(code.label) not in parents]

    def find(self, label: Label, former: bool = False) -> Code | None:
        """Find a code by its label, its bare name or, with `former`, a label that it has had."""
        if found := self._by_label.get(repr(label)) or self._by_label.get(key := _key(label)):
            return found
        if len(children := self._children.get(key, ())) > 1:
            raise HandfulError(
                f"{quoted(str(label))} could be {listed(code.label for code in children)}. Write "
                "it with its parent."
            )
        return children[0] if children else self._by_former.get(key) if former else None

    def require(self, label: Label, former: bool = False) -> Code:
        if found := self.find(label, former):
            return found
        raise HandfulError(
            f"There is no label {quoted(str(label))}. Choose from: "
            f"{listed((code.label for code in self.live), 20)}."
        )

    def trace(self, code_id: int, basis: int) -> tuple[Code | None, bool]:
        """What a code that was given at the step `basis` is now, and whether it was split since."""
        code, is_split = self.codes.get(code_id), False
        while code is not None:
            is_split |= code.split > basis
            if not code.retired:
                break
            basis = max(basis, code.retired)
            code = self.codes.get(code.successor or 0)
        return code, is_split

    def with_typed(self, labels: Iterable[Label], touches_audit: bool = True) -> Self:
        """With a code for each label that is new."""
        book, labels = self, [*labels]
        for has_parent in (True, False):  # so that a bare name finds a child that comes with it
            own = (y for y in labels if bool(parent_of(y)) == has_parent)
            new = {_key(y): y for y in own if not book.find(y, former=True)}
            born = self.step * touches_audit
            book = book.with_new(new.values(), declared=False, born=born)
        return book

    def with_new(self, labels: Iterable[Label], declared: bool = True, born: int = 0) -> Self:
        blank = Code(self.step, self.question, 0, "", declared=declared, born=born)
        numbered = enumerate(labels, max(self.codes, default=0) + 1)
        return self.with_codes(blank._replace(id=at, label=label) for at, label in numbered)

    def with_codes(self, codes: Iterable[Code]) -> Self:
        changed = {c.id: c._replace(step=self.step) for c in codes if c != self.codes.get(c.id)}
        book = replace(self, codes={**self.codes, **changed}) if changed else self
        if len(book.live) > LABELS:
            raise HandfulError(
                f"There are {len(book.live):,} labels, and the limit is {LABELS:,}. Check that "
                "the label column holds labels, and not identifiers."
            )
        return book

    def with_entries(self, entries: Sequence[Entry]) -> Self:
        """Take in a user's lines. A known own code, or name under a new parent, renames."""
        entries = _join_entries(entries)
        listed_keys = {_key(entry.label) for entry in entries}
        unlisted = [code for code in self.live if _key(code.label) not in listed_keys]
        by_own = {code_key(code.own or code.label): code for code in unlisted}
        by_name = {_key(child_of(code.label)): code for code in unlisted if not code.own}
        renames: dict[Label, Label] = {}
        for label, _, own in entries:
            old = by_own.pop(code_key(own), None) if own else None
            if not old and parent_of(label) and _key(label) not in self._by_label:
                old = by_name.pop(_key(child_of(label)), None)
            if old:
                renames[old.label] = self.spell(label, old.label)
        book = self.rename([*renames.items()])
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
        # What has come back to where it was has not changed.
        same = (c for c in self.live if book.codes[c.id]._replace(step=c.step) == c)
        return replace(book, codes={**book.codes, **{code.id: code for code in same}})

    def spell(self, new: Label, old: Label | None = None) -> Label:
        """A typed name, as the codebook spells it, unless it only respells the `old` one."""
        if isinstance(new, str) and not 0 < len(new := " ".join(new.split())) <= _LONGEST_NAME:
            raise HandfulError(
                f"There is a blank label, or a long one. A name has 1 to {_LONGEST_NAME} "
                "characters."
            )
        if isinstance(new, str) and not any(c.isprintable() and c != " " for c in new):
            raise HandfulError("A label's name has no visible character. Type it again.")
        alike = self._by_spelling.get(spelling_key(new)) or [c.label for c in self.live[:1]]
        known = as_known(new, alike or [new])
        if isinstance(known, str) and old is not None and _key(known) == _key(old):
            return new
        if (parent := parent_of(known)) and (kin := self._by_parent.get(_key(parent))):
            return under(parent_of(kin[0].label), child_of(known))
        return known

    def new_name(self, old: Label, new: Label) -> Label:
        """A child that is given a bare name stays under its parent, unless it names a label."""
        code, new = self.find(old), self.spell(new, old)
        if code is None:
            return new
        if (known := self.find(new)) and known != code and not parent_of(new):
            is_meant = not parent_of(known.label) or parent_of(known.label) == parent_of(code.label)
            if is_meant:
                return known.label
        return self.spell(new if parent_of(new) else under(parent_of(code.label), new), code.label)

    def rename(self, pairs: Sequence[tuple[Label, Label | None]]) -> Self:
        """Rename labels all at once: a label in use merges, and None deletes.

        Children follow their parent.
        """
        labels = {code.id: code.label for code in self.live} | self._new_labels(pairs)
        holders: dict[Label, Code] = {}
        gone = []
        for code in sorted(self.live, key=lambda code: labels[code.id] != code.label):
            new = labels[code.id]
            if repr(new) != repr(code.label):
                code = code._replace(former=[*code.former, label_text(code.label)])
            if new is None:
                gone.append(code._replace(retired=self.step))
            elif holder := holders.get(new):
                gone.append(code._replace(retired=self.step, successor=holder.id))
                holders[new] = holder._replace(
                    description=f"{holder.description} {code.description}".strip(),
                    declared=holder.declared or code.declared,
                    born=min(holder.born, code.born),
                )
            else:
                holders[new] = code._replace(label=new)
        return self.with_codes([*gone, *holders.values()])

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

    @cached_property
    def _by_parent(self) -> dict[str, list[Code]]:
        found = defaultdict(list)
        for code in self.live:
            if parent := parent_of(code.label):
                found[_key(parent)].append(code)
        return found

    @cached_property
    def _by_label(self) -> dict[str, Code]:
        return {key(code.label): code for key in (_key, repr) for code in self.live}

    @cached_property
    def _by_spelling(self) -> dict[str, list[Label]]:
        found = defaultdict(list)
        for code in self.live:
            found[spelling_key(code.label)].append(code.label)
        return found

    @cached_property
    def _children(self) -> dict[str, list[Code]]:
        found = defaultdict(list)
        for code in self.live:
            if parent_of(code.label):
                found[_key(child_of(code.label))].append(code)
        return found

    @cached_property
    def _by_former(self) -> dict[str, Code]:
        found: dict[str, Code] = {}
        for code in self.codes.values():
            if now := self.trace(code.id, 0)[0]:
                names = [*code.former, *map(child_of, code.former), *filter(None, [code.own])]
                found |= dict.fromkeys(map(_key, names), now)
        return found


def _key(label: Label) -> str:
    return re.sub(" ?> ?", " > ", spelling_key(label))


def _join_entries(entries: Iterable[Entry]) -> list[Entry]:
    """Lines with one name are one code."""
    found: dict[str, Entry] = {}
    for entry in entries:
        label, description, own = found.get(_key(entry.label), Entry(entry.label))
        description = f"{description} {entry.description}".strip()
        found[_key(entry.label)] = Entry(label, description, own or entry.own)
    return [*found.values()]
