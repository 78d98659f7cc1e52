"""The multi-level matching and aggregation network (Ye and Ling, 2019).

For each query and label, the query's tokens and the tokens of all the label's examples are aligned
with each other, fused, and read by a Bi-LSTM. A learned matcher weighs the examples into a
prototype, and then scores the prototype against the query. A second loss keeps a label's examples
near their prototype. The extractor sits before the last step, over N prototypes and N queries.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from handful.neural.encoders.bilstm import run_lstm
from handful.neural.encoders.trainable import Texts, real_tokens
from handful.neural.episodic.distinct import Distinct
from handful.neural.episodic.learner import Learner, LearnerOutput, SupportSet
from handful.neural.episodic.settings import EpisodeSettings, Shape

# The most aligned tokens in one pass, which bounds the memory however many labels there are.
_TOKENS = {"cpu": 20_000, "mps": 100_000, "cuda": 400_000}


@dataclass(frozen=True)
class LabelTokens:
    """The examples of n labels, each padded to K examples of T tokens."""

    states: Tensor  # [n, K, T, d]
    lengths: Tensor  # [n, K], zero for an example that is only padding


class Mlman(Learner):
    needs_states = True
    takes_extractor = True

    def __init__(self, shape: Shape, settings: EpisodeSettings) -> None:
        super().__init__(shape, settings)
        hidden = settings.matching_width
        self.fuse = nn.Sequential(
            nn.Linear(4 * shape.state_width, hidden), nn.ReLU(), nn.Dropout(0.2)
        )
        self.lstm = nn.LSTM(hidden, hidden, batch_first=True, bidirectional=True)
        self.matcher = nn.Sequential(nn.Linear(8 * hidden, hidden), nn.ReLU(), nn.Linear(hidden, 1))
        self.distinct = Distinct(4 * hidden, settings) if settings.extractor else None

    def prepare(self, support: SupportSet) -> list[LabelTokens]:
        """Return the examples' token states, in groups of labels that fit in one pass."""
        rows_by_label = [
            (support.targets == y).nonzero()[:, 0].tolist() for y in range(support.label_count)
        ]
        largest = max(map(len, rows_by_label)) * max(map(len, support.texts.ids))
        size = max(1, _TOKENS[support.texts.vectors.device.type] // largest)
        groups = []
        for start in range(0, len(rows_by_label), size):
            group = rows_by_label[start : start + size]
            _, states, lengths = support.texts.select(
                [at for rows in group for at in rows]
            ).padded()
            parts = (each.split([len(rows) for rows in group]) for each in (states, lengths))
            groups.append(LabelTokens(*(pad_sequence(list(p), batch_first=True) for p in parts)))
        return groups

    def score(self, prepared: list[LabelTokens], queries: Texts) -> LearnerOutput:
        _, states, lengths = queries.padded()
        columns = []
        for group in prepared:
            tokens = group.states[..., 0].numel() + len(group.states) * states.shape[1]
            size = max(1, _TOKENS[states.device.type] // tokens)
            parts = zip(states.split(size), lengths.split(size), strict=True)
            rows = [self._match_tokens(group, *part) for part in parts]
            columns.append([torch.cat(pieces) for pieces in zip(*rows, strict=True)])
        prototypes, query_vectors, spreads = (
            torch.cat(pieces, 1) for pieces in zip(*columns, strict=True)
        )
        penalty = spreads.mean()
        if self.distinct is not None:
            penalty = penalty + self.distinct.training_penalty(prototypes, query_vectors)
            prototypes, query_vectors = self.distinct(prototypes, query_vectors)
        return LearnerOutput(self._match(prototypes, query_vectors), penalty)

    def aggregate(
        self, examples: Tensor, query_vectors: Tensor, real: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Weigh the examples [Q, n, K, 4h] into prototypes [Q, n, 4h].

        It also returns the examples' mean squared distance [Q, n] from their prototype. `real` is
        false for an example that is only padding.
        """
        weights = (
            self._match(examples, query_vectors[:, :, None])
            .masked_fill(~real, -torch.inf)
            .softmax(2)
        )
        prototypes = (weights[..., None] * examples).sum(dim=2)
        distances = (examples - prototypes[:, :, None]).square().sum(dim=3)
        return prototypes, (distances * real).sum(dim=2) / real.sum(dim=1)

    def _match_tokens(
        self, group: LabelTokens, states: Tensor, lengths: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return the prototypes, the query vectors and the spreads of some queries and labels."""
        count, (ways, shots, length, _) = len(states), group.states.shape
        joined = group.states.flatten(1, 2)
        in_support = real_tokens(group.lengths.flatten(), length).view(1, ways, 1, -1)
        in_query = real_tokens(lengths, states.shape[1]).view(count, 1, -1, 1)
        affinity = torch.einsum("qtd,nsd->qnts", states, joined)
        to_support = affinity.masked_fill(~in_support, -torch.inf).softmax(dim=3)
        to_query = affinity.masked_fill(~in_query, -torch.inf).softmax(dim=2)
        query = self._fuse(states[:, None], torch.einsum("qnts,nsd->qntd", to_support, joined))
        support = self._fuse(joined[None], torch.einsum("qnts,qtd->qnsd", to_query, states))
        query_vectors = self._read(query, lengths[:, None])
        examples = self._read(support.unflatten(2, (shots, length)), group.lengths.clamp_min(1))
        prototypes, spreads = self.aggregate(examples, query_vectors, group.lengths > 0)
        return prototypes, query_vectors, spreads

    def _fuse(self, tokens: Tensor, aligned: Tensor) -> Tensor:
        parts = [tokens.expand_as(aligned), aligned, (tokens - aligned).abs(), tokens * aligned]
        fused: Tensor = self.fuse(torch.cat(parts, dim=-1))
        return fused

    def _read(self, tokens: Tensor, lengths: Tensor) -> Tensor:
        """Run the Bi-LSTM on [..., T, h], and return its maximum and mean states as [..., 4h]."""
        outer = tokens.shape[:-2]
        lengths = lengths.expand(outer).flatten()
        states = run_lstm(self.lstm, tokens.flatten(0, -3), lengths)
        real = real_tokens(lengths, states.shape[1])[..., None]
        pooled = [states.masked_fill(~real, -torch.inf).amax(1), states.sum(1) / lengths[:, None]]
        return torch.cat(pooled, dim=1).view(*outer, -1)

    def _match(self, first: Tensor, second: Tensor) -> Tensor:
        scores: Tensor = self.matcher(torch.cat(torch.broadcast_tensors(first, second), dim=-1))
        return scores[..., 0]
