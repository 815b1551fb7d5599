import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from fsbench import Episodes, Method, cosine_similarities


class MatchingNetworks(Method):
    """Matching Networks: each support image votes for its class, with a softmax over its cosine to the query.

    The paper sums a class's votes. Here they are averaged, which is the same with equal shots, and keeps a class from
    winning by its size with unequal ones.
    """

    citation = (
        "Vinyals, Blundell, Lillicrap, Kavukcuoglu and Wierstra. Matching Networks for One Shot Learning. NeurIPS 2016."
    )

    scale: PositiveFloat = 1.0
    """Multiplies the cosines before the softmax. The paper has none, and the code of Chen et al. (2019) uses 100."""
    full_context: bool = False
    """Embed each image in the context of the support, with two LSTMs. They need this method's own training."""
    steps: PositiveInt | None = None
    """With `full_context`: how often a query reads the support. Defaults to once for each support image."""

    def __post_init__(self) -> None:
        if self.steps and not self.full_context:
            raise ValueError("`steps` has no effect without `full_context: true`. Add that, or remove `steps`")
        if self.full_context:
            self.needs_training, self.free_after_training = True, ("normalize", "scale", "steps")  # type: ignore[misc]

    def build_head(self, shape: tuple[int, ...], classes: int) -> nn.Module | None:
        return FullContext(shape[0]) if self.full_context else None

    def predict(self, episodes: Episodes) -> Tensor:
        support, queries, members = episodes.support, episodes.queries, episodes.support_one_hot
        if self.full_context:
            support, queries = self.head(support, queries, self.steps or support.shape[1])
        votes = (self.scale * cosine_similarities(queries, support)).softmax(2)
        means = votes @ (members / members.sum(1, keepdim=True))
        return means.clamp_min(torch.finfo(means.dtype).tiny).log()

    def episode_loss(self, episodes: Episodes, query_labels: Tensor) -> Tensor:
        return cross_entropy(self.predict(episodes).flatten(0, 1), query_labels.flatten())


class FullContext(nn.Module):
    """A bidirectional LSTM over the support, and an LSTM with which each query on its own attends to the result."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.support_lstm = nn.LSTM(width, width, batch_first=True, bidirectional=True)
        self.query_lstm = nn.LSTMCell(2 * width, width)

    def forward(self, support: Tensor, queries: Tensor, steps: int) -> tuple[Tensor, Tensor]:
        forwards, backwards = self.support_lstm(support)[0].chunk(2, dim=2)
        support = support + forwards + backwards

        state, cell = queries, torch.zeros_like(queries).flatten(0, 1)
        for _ in range(steps):
            read = (state @ support.mT).softmax(2) @ support
            output, cell = self.query_lstm(torch.cat([queries, read], 2).flatten(0, 1), (state.flatten(0, 1), cell))
            state = queries + output.view_as(queries)
        return support, state
