"""The messages about a fitted model: its size, its class balance and its expected accuracy."""

from pathlib import Path

from handful.cli.console import say
from handful.core.errors import counted, listed
from handful.core.model import Model, Predictor
from handful.learning.estimates import tuning_would_pay
from handful.storage.folder import save_model
from handful.storage.withholding import without_examples

_SHOWN_SHARES = 20


def save_and_say(saved: Predictor, folder: Path, no_examples: bool) -> None:
    save_model(without_examples(saved) if no_examples else saved, folder)
    model = saved.first
    hint_count = len(model.examples.hints)
    hints = f", {hint_count:,} of a teacher's answers" if hint_count else ""
    say(
        f"Saved {folder}: {counted(len(model.labels), 'label')}, from "
        f"{counted(len(model.examples.answers()), 'example')}{hints} and "
        f"{counted(len(model.pool), 'unlabelled text')}."
    )
    if no_examples:
        say(
            "It holds none of your texts, so `update` and `report` will not work on it, and "
            "--explain will show no nearest examples."
        )
    say_balance(model)
    say_estimate(model)


def say_balance(model: Model, topic: str = "") -> None:
    balance = model.head.balance
    if balance is None:
        return
    if balance.source == "equal":
        say(f"Class balance{topic}: equal, as asked.")
    elif min(balance.shares) == max(balance.shares):
        say(f"Class balance{topic}: taken to be equal. If it is not, state it with --balance.")
    else:
        pairs = sorted(zip(model.labels, balance.shares, strict=True), key=lambda pair: -pair[1])
        shares = (
            f"{label}={share:.0%}" if share >= 0.01 else f"{label}={share:.1%}"
            for label, share in pairs
            if share
        )
        say(f"Class balance{topic}, as {balance.source}: {listed(shares, _SHOWN_SHARES)}")


def say_estimate(model: Model, topic: str = "") -> None:
    """Say what accuracy to expect, or else why that is unknown."""
    if estimate := model.head.estimate:
        say(
            f"Expect an accuracy of about {estimate.accuracy:.0%}{topic} on texts like your "
            f"examples (90% interval: {estimate.low:.0%} to {estimate.high:.0%}, "
            f"from {estimate.examples:,} held out)."
        )
    elif model.head.unrepresentative:
        say(
            f"There is no estimate of accuracy{topic}, and the confidence is unchecked: the "
            "examples are unlike the other rows, as when hard rows were picked. Measure it with "
            "`handful audit`."
        )
    elif model.examples.hints:
        say(
            f"A teacher's answers for {counted(len(model.examples.hints), 'row')} helped{topic}. "
            "They may be wrong, so the accuracy is unknown. Measure it with `handful audit`."
        )
    elif not model.examples.texts:
        say(
            f"With no example{topic}, the confidence is uncalibrated and the accuracy unknown. "
            "Label a few rows to improve both, and measure it with `handful audit`."
        )
    elif "correction" in model.examples.selections.values():
        say(
            f"Corrections show what is wrong, but not how often, so the accuracy{topic} is "
            "unknown. Measure it with `handful audit`."
        )
    else:
        say(
            f"There is too little data for an estimate of accuracy{topic}. "
            "Label more rows, or measure it with `handful evaluate`."
        )


def say_if_tuning_would_pay(model: Model, topic: str = "") -> None:
    if tuning_would_pay(model):
        say(
            f"With this many examples{topic}, tuning usually gains one to four points. To try it, "
            "add --method cat2vec. It needs the extra `train`, and a minute or two for every 200 "
            "examples."
        )
