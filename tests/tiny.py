"""A tiny random encoder, and a task that it can learn."""

import csv
import json
import random

WORDS = {
    "fruit": ["apple", "pear", "plum", "grape", "melon"],
    "metal": ["zinc", "iron", "brass", "tin", "lead"],
    "boat": ["sail", "mast", "keel", "oar", "hull"],
}
FILLERS = ["the", "a", "some", "this", "is", "about", "topic", "old", "new"]
VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *WORDS, *FILLERS, *":.[]/ht"]
VOCABULARY += [word for words in WORDS.values() for word in words]

# Settings with which an episodic learner trains quickly on the tiny task.
SMALL_EPISODES = {
    "ways": 3,
    "steps": 100,
    "validate_every": 25,
    "validation_episodes": 15,
    "matching_width": 16,
    "relation_units": 8,
    "new_learning_rate": 1e-2,
}


def write_tiny_encoder(folder, model_type="bert", positions=40, **config):
    import torch
    import transformers
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

    ids = {word: number for number, word in enumerate(VOCABULARY)}
    tokenizer = Tokenizer(models.WordPiece(ids, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]", special_tokens=[("[CLS]", 2), ("[SEP]", 3)]
    )
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        pad_token="[PAD]",
        unk_token="[UNK]",
        sep_token="[SEP]",
        model_max_length=positions - 8,
    ).save_pretrained(folder)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
    sizes["hidden_dim" if model_type == "distilbert" else "intermediate_size"] = 32
    settings = transformers.AutoConfig.for_model(
        model_type, vocab_size=len(ids), max_position_embeddings=positions, **sizes | config
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = transformers.AutoModel.from_config(settings)
        # As in a real encoder, related words start with related vectors.
        table = model.get_input_embeddings().weight.data
        for label, words in WORDS.items():
            table[[ids[word] for word in words]] += table[ids[label]]
        model.save_pretrained(folder)
    return folder


def tiny_rows(shots, seed=0):
    """Return texts and their labels: `shots` of fruit, then of metal, and then of boat."""
    chance = random.Random(seed)
    rows = [
        (" ".join([chance.choice(FILLERS), *chance.choices(words, k=chance.randint(4, 7))]), label)
        for label, words in WORDS.items()
        for _ in range(shots)
    ]
    return [text for text, _ in rows], [label for _, label in rows]


def tiny_meta_rows(shots=12):
    """Return rows of nine labels to meta-train on, three for each group of words."""
    parts = [tiny_rows(shots, seed=10 + part) for part in range(3)]
    labels = [f"{label}{part}" for part, (_, names) in enumerate(parts) for label in names]
    return [text for texts, _ in parts for text in texts], labels


def write_jsonl(path, texts, labels=None):
    rows = [{"text": text} for text in texts]
    for row, label in zip(rows, labels or (), strict=False):
        row["label"] = label
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def write_csv(path, rows, **options):
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, **options).writerows(rows)
    return path


def read_csv(path, **options):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream, **options))


def plain(answers, several=False):
    """Turn each answer into its label or, with `several`, into a tuple of its labels."""
    return [answer and (answer.labels if several else answer.labels[0]) for answer in answers]


def rated_rows(shots, seed=0):
    """Return rows and labels in which "fruit" and "metal" differ only in the column "stars"."""
    texts, labels = tiny_rows(2 * shots, seed)
    fruit, boats = texts[: 2 * shots], texts[-shots:]
    rows = [{"text": text, "stars": 1 + 4 * (at % 2)} for at, text in enumerate(fruit + boats)]
    return rows, ["fruit", "metal"] * shots + labels[-shots:]
