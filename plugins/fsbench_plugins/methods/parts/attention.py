"""Self-attention within a set."""

from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

ATTENTION_DROPOUT = 0.1


class SetAttention(nn.Module):
    """One head of self-attention, with a residual connection and layer norm."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.inward, self.outward = nn.Linear(width, 3 * width, bias=False), nn.Linear(width, width)
        self.dropout, self.norm = nn.Dropout(dropout), nn.LayerNorm(width)
        for layer in (self.inward, self.outward):
            nn.init.normal_(layer.weight, std=width**-0.5)

    def forward(self, items: Tensor, may_attend: Tensor | None = None) -> Tensor:
        queries, keys, values = self.inward(items).chunk(3, dim=2)
        mixed = scaled_dot_product_attention(queries, keys, values, may_attend, ATTENTION_DROPOUT * self.training)
        return self.norm(items + self.dropout(self.outward(mixed)))
