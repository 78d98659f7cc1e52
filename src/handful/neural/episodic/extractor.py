"""The difference extractor (Ohashi et al., equations 5 to 7).

For each query, one layer of self-attention without positions runs over the N label vectors and the
query, so that each label's vector can take on what sets it apart from the others.

    as printed:         out = FFN(MHA(Z))
    as in their code:   U = Norm(Z + MHA(Z)),  out = Norm(U + FFN(U))
"""

import torch
from torch import Tensor, nn

from handful.core.errors import HandfulError

HEADS = 8


class DifferenceExtractor(nn.Module):
    def __init__(self, width: int, residual: bool = True, identity_start: bool = False) -> None:
        super().__init__()
        if width % HEADS:
            raise HandfulError(
                f"The extractor has {HEADS} heads, which cannot share vectors {width} wide. Choose "
                f"an encoder whose width is a multiple of {HEADS}."
            )
        self.residual = residual
        self.attention = nn.MultiheadAttention(width, HEADS, dropout=0.1, batch_first=True)
        self.widen, self.narrow = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.dropout = nn.Dropout(0.1)
        if residual:
            self.first_norm, self.second_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        if residual and identity_start:
            for layer in (self.attention.out_proj, self.narrow):
                nn.init.zeros_(layer.weight)
                nn.init.zeros_(layer.bias)

    def forward(self, labels: Tensor, queries: Tensor) -> tuple[Tensor, Tensor]:
        """Return the new labels [Q, N, d] and the new queries [Q, M, d].

        `labels` is [N, d], or [Q, N, d] if they already depend on the query. `queries` is [Q, M,
        d].
        """
        sequence = torch.cat([labels.expand(len(queries), -1, -1), queries], dim=1)
        # Dropout on the attention weights differs for each query, so training shares nothing.
        if labels.dim() == 2 and queries.shape[1] == 1 and not self.training:
            attended = self._shared_attention(labels, queries[:, 0])
        else:
            attended = self.attention(sequence, sequence, sequence)[0]
        if self.residual:
            mixed = self.first_norm(sequence + self.dropout(attended))
            output = self.second_norm(mixed + self.dropout(self._feed_forward(mixed)))
        else:
            output = self._feed_forward(attended)
        return output[:, : labels.shape[-2]], output[:, labels.shape[-2] :]

    def _feed_forward(self, vectors: Tensor) -> Tensor:
        output: Tensor = self.narrow(self.dropout(nn.functional.gelu(self.widen(vectors))))
        return output

    def _shared_attention(self, labels: Tensor, queries: Tensor) -> Tensor:
        """Return the same as `self.attention`, computing the attention among the labels only once.

        A query adds one term to each label's softmax, and so takes the share sigmoid(its score −
        the log-sum-exp of the others'). The suffixes q, k and v name attention's three projections.
        """
        label_q, label_k, label_v = self._heads(labels)
        query_q, query_k, query_v = self._heads(queries)
        among = torch.einsum("ihe,jhe->ihj", label_q, label_k)
        without_query = torch.einsum("ihj,jhe->ihe", among.softmax(dim=2), label_v)
        share = (torch.einsum("ihe,qhe->qih", label_q, query_k) - among.logsumexp(dim=2)).sigmoid()
        for_labels = without_query + share[..., None] * (query_v[:, None] - without_query)

        to_itself = (query_q * query_k).sum(dim=2, keepdim=True)
        to_labels = torch.einsum("qhe,jhe->qhj", query_q, label_k)
        weights = torch.cat([to_labels, to_itself], dim=2).softmax(dim=2)
        for_query = torch.einsum("qhj,jhe->qhe", weights[..., :-1], label_v)
        for_query = for_query + weights[..., -1:] * query_v
        joined = torch.cat([for_labels, for_query[:, None]], dim=1).flatten(2)
        output: Tensor = self.attention.out_proj(joined)
        return output

    def _heads(self, vectors: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return attention's scaled queries, keys and values, each [B, heads, head width]."""
        attention = self.attention
        projected = nn.functional.linear(vectors, attention.in_proj_weight, attention.in_proj_bias)
        q, k, v = projected.unflatten(1, (3, HEADS, -1)).unbind(dim=1)
        return q * q.shape[2] ** -0.5, k, v
