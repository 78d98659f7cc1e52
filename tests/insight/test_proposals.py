"""The texts that stand for a proposed label."""

from handful.insight.proposals import varied_examples


def test_a_near_repeat_comes_after_every_other_example():
    quotes = ["and the bed was soft.", "The bed was soft", "The pillows were flat", "床很硬"]
    assert varied_examples(quotes) == (quotes[0], quotes[2], quotes[3], quotes[1])


def test_repeats_are_left_out_where_there_are_enough_others():
    others = [f"word{at}" for at in range(20)]
    assert varied_examples(["Too loud", "too loud!", *others]) == ("Too loud", *others[:7])
