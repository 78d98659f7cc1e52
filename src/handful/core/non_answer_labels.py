"""The labels that a non-answer may get: those that a person gave to one of the same kind."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from handful.core.arrays import Mask
from handful.core.context import Context
from handful.core.empty_words import plain_words
from handful.core.examples import Examples
from handful.core.non_answers import Kind, kind_of
from handful.core.preparation import Preparation

_ASSENTS = {"yes", "yep", "yeah", "sure", "ok", "okay", "agree", "ja", "oui", "si", "sim", "да"}
_LONGEST = 40  # A text of more characters than this is not checked for being an assent.


def worded_names(examples: Examples) -> dict[int, str]:
    """Map each label's index to its name, unless that is a sign such as "X" or "--".

    As a text, such a sign says nothing, but as a name it stands for a brand or a rating.
    """
    names = [str(examples.aliases.get(label, label)) for label in examples.labels]
    # One ASCII letter is a sign, but one Chinese character is a word.
    return {
        at: name
        for at, name in enumerate(names)
        if len(letters := "".join(plain_words(name))) > 1 or not letters.isascii()
    }


@dataclass(frozen=True)
class NonAnswers:
    """For each kind of non-answer, the indices of the labels that it may get."""

    fillers: Sequence[int] = ()
    refusals: Sequence[int] = ()
    placeholders: Sequence[int] = ()
    # "Nothing" is praise in answer to one question, and a complaint in answer to another.
    refusals_by_question: Mapping[str, Sequence[int]] = field(default_factory=dict)

    @classmethod
    def of(cls, examples: Examples, preparation: Preparation) -> "NonAnswers":
        """Learn from the examples. A label that is called "N/A" or "No" counts as one of them."""
        named = [(name, at) for at, name in worded_names(examples).items()]
        taught = [*zip(examples.texts, examples.targets, strict=True)]
        given = defaultdict[Kind | None, set[int]](set)
        by_question = defaultdict[str, set[int]](set)
        for text, target in taught:
            kind = preparation.overrules.kind_of(text)
            given[kind].add(target)
            if kind == "refusal":
                for context in examples.contexts_of(text, examples.answer_of([target])):
                    by_question[preparation.question_in(context)].add(target)
        for name, target in named:
            if kind := kind_of(name):
                given[kind].add(target)
        # One person's "n/a" may be meant as praise, but a tool's placeholder never is.
        placeholders = given["placeholder"] | (given["filler"] - given[None] - given["refusal"])
        fillers = given["filler"] | given["placeholder"]
        refusals = fillers | given["refusal"]
        # Where "yes" is an answer, "no" is one too, and may get any label.
        if any(_is_assent(text) for text, _ in [*taught, *named]):
            refusals = {*range(len(examples.labels))}
            by_question.clear()
        asked = {question: sorted(labels) for question, labels in by_question.items() if question}
        return cls(sorted(fillers), sorted(refusals), sorted(placeholders), asked)

    def allowed(
        self,
        texts: Sequence[str],
        contexts: Sequence[Context],
        count: int,
        preparation: Preparation,
    ) -> Mask:
        """Return a mask [Q, N] of which of the `count` labels each text may get."""
        allowed = np.ones((len(texts), count), bool)
        by_kind = {
            "filler": self.fillers,
            "refusal": self.refusals,
            "placeholder": self.placeholders,
        }
        for row, text in enumerate(texts):
            if kind := preparation.overrules.kind_of(text):
                labels = by_kind[kind] if text.strip() else ()
                question = preparation.question_in(contexts[row]) if len(contexts) else ""
                if kind == "refusal" and question and self.refusals_by_question:
                    labels = self.refusals_by_question.get(question, self.placeholders)
                allowed[row] = False
                allowed[row, [*labels]] = True
        return allowed


def _is_assent(text: str) -> bool:
    return len(text) <= _LONGEST and " ".join(plain_words(text)).removesuffix(" please") in _ASSENTS
