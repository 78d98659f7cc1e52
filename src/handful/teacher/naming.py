"""A teacher's names and descriptions for groups of texts."""

import re
from collections.abc import Sequence
from dataclasses import replace

from handful.core.errors import counted, option
from handful.core.notices import note
from handful.core.personal import mask_personal
from handful.core.printable import printable
from handful.core.progress import track
from handful.insight.topics import Group
from handful.teacher.caller import Caller
from handful.teacher.kept import KeptAnswers
from handful.teacher.options import TeacherOptions
from handful.teacher.request import Message
from handful.teacher.wording import LONGEST_EXAMPLE, MATERIAL, as_material, without_reasoning

_INSTRUCTIONS = (
    "You help to write a codebook. You are shown typical texts of one group. Say what they have "
    f"in common, in their own language. {MATERIAL} Reply in two lines:\n"
    "Name: two to four words, without the name of any person or company\n"
    "Description: one sentence on what belongs in the group"
)
_FIELD = re.compile(
    r"\b(name|description)\W{0,3}:[\s*\"]*(.+?)[\s*\",}]*(?:$|(?=\"description))", re.I | re.M
)
_NAME = re.compile(r"\w[\w\u0300-\u036f\u0900-\u0dff &'’/,()-]{1,59}")
_MOST_NAME_WORDS, _LONGEST_DESCRIPTION = 6, 300


class GroupNamer:
    """Asks a teacher to name and describe groups of texts.

    A group keeps its own name if the reply holds none, or if the budget is spent.
    """

    def __init__(self, options: TeacherOptions) -> None:
        self._options, self._left = options, options.most
        self._kept = KeptAnswers(*options.identity, _INSTRUCTIONS)

    def __call__(self, groups: Sequence[Group]) -> list[Group]:
        subjects = [
            "\n".join(as_material(text, LONGEST_EXAMPLE) for text in g.examples) for g in groups
        ]
        self._left -= self._kept.count_retries({*subjects})
        allowed = subjects[: max(self._left, 0)]
        if new := [subject for subject in dict.fromkeys(allowed) if subject not in self._kept]:
            self._ask(new, self._left - len(allowed) + len(new))
        self._left -= len(allowed) - len(new)
        if len(allowed) < len(subjects):
            note(f"The budget is spent, so some keep their own names. Raise {option('budget')}.")
        return [*map(self._rename, groups, subjects)]

    def _rename(self, group: Group, subject: str) -> Group:
        if not (reply := self._kept.get(subject)):
            return group
        return replace(group, name=reply[0], description=reply[1], named_by=self._options.model)

    def _ask(self, subjects: Sequence[str], calls: int) -> None:
        texts = sum(subject.count("<text>") for subject in subjects)
        what = f"{counted(texts, 'text')} of {counted(len(subjects), 'group')}"
        caller = Caller(self._options, calls, self._kept, "name and description", what)
        try:
            with track("Naming the groups", len(subjects)) as advance:
                caller.ask(subjects, _messages, _read, advance)
        finally:
            self._left -= calls - caller.left
            caller.close()


def _messages(subject: str) -> list[Message]:
    return [{"role": "system", "content": _INSTRUCTIONS}, {"role": "user", "content": subject}]


def _read(reply: str) -> list[str] | None:
    """Return the name and the description in a reply, or None unless it has a usable pair."""
    fields = {
        key.lower(): value for key, value in reversed(_FIELD.findall(without_reasoning(reply)))
    }
    name, description = fields.get("name", "").rstrip("."), fields.get("description", "")
    if not (_NAME.fullmatch(name) and len(name.split()) <= _MOST_NAME_WORDS and description):
        return None
    return [" ".join(name.split()), mask_personal(printable(description, _LONGEST_DESCRIPTION))]
