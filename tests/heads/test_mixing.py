from handful import Classifier
from handful.workflow.load import load_model

TOPICS = [
    "the opera house", "the railway", "the tennis final", "the vaccine trial", "the bakery",
    "the moon landing", "the chess club", "the harbour", "the election", "the museum",
]  # fmt: skip
FORMS = {"a": "Who started {}?", "b": "When was {} started?", "c": "Why was {} started?"}


def opening_weight(model, folder):
    model.save(folder)
    return load_model(folder).head.mix[2]


def test_the_opening_counts_only_where_held_out_examples_gain_by_it(tickets, tmp_path):
    assert opening_weight(Classifier(encoder="fast").fit(*tickets), tmp_path / "topics") == 0
    rows = {
        label: [form.format(topic) for topic in TOPICS[3 * at : 3 * at + 4]]
        for at, (label, form) in enumerate(FORMS.items())
    }
    model, plain = (
        Classifier(encoder="fast").fit(rows),
        Classifier(encoder="fast", settings={"opening_weight": 0}).fit(rows),
    )
    assert opening_weight(model, tmp_path / "forms") > 0
    test = [form.format(t) for form in FORMS.values() for t in TOPICS], sorted([*FORMS] * 10)
    assert model.score(*test) > plain.score(*test)
