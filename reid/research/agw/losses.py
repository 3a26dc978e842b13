"""AGW's objective: identity + weighted-regularisation triplet + beta times centre."""

import torch
from torch import Tensor, nn
from torch.nn import functional

BETA = 0.0005
LABEL_SMOOTHING = 0.1
CENTRE_RATE = 0.5


def identity_loss(scores: Tensor, people: Tensor) -> Tensor:
    return functional.cross_entropy(scores, people, label_smoothing=LABEL_SMOOTHING)


def triplet_loss(features: Tensor, people: Tensor) -> Tensor:
    """Far pictures of the same person and near pictures of others weigh most, and there is no margin."""
    squares = features.square().sum(1)
    distances = (squares[:, None] + squares - 2 * features @ features.T).clamp(min=1e-12).sqrt()
    is_same = people[:, None] == people
    is_itself = torch.eye(len(people), dtype=torch.bool, device=people.device)
    positive = distances.masked_fill(~is_same | is_itself, -torch.inf).softmax(1)
    negative = (-distances).masked_fill(is_same, -torch.inf).softmax(1)
    return functional.softplus(((positive - negative) * distances).sum(1)).mean()


def centre_loss(features: Tensor, people: Tensor, centres: Tensor) -> Tensor:
    return (features - centres[people]).square().sum(1).mean()


class Objective(nn.Module):
    """The classifier and the centres belong to the people in training, and are not kept with the model."""

    def __init__(self, people: int, length: int) -> None:
        super().__init__()
        self.classifier = nn.Linear(length, people, bias=False)
        nn.init.normal_(self.classifier.weight, std=0.001)
        self.register_buffer("centres", torch.zeros(people, length))

    def forward(self, pooled: Tensor, necked: Tensor, people: Tensor) -> Tensor:
        return (
            identity_loss(self.classifier(necked), people)
            + triplet_loss(pooled, people)
            + BETA * centre_loss(pooled, people, self.centres)
        )

    @torch.no_grad()
    def move_centres(self, pooled: Tensor, people: Tensor) -> None:
        """A step of gradient descent on the centre loss alone."""
        members = functional.one_hot(people, len(self.centres)).T.float()
        # Mixed precision can overflow in a batch, whose step is then skipped.
        offsets = (self.centres[people] - pooled).nan_to_num(0, 0, 0)
        self.centres.sub_(CENTRE_RATE * 2 / len(people) * members @ offsets)
