"""From any features to a pose: the linear SVM, the two fusions and the templates.

Salient features are (crop, behaviour, value). The number of behaviours is the paper's n + m.
"""

from typing import NamedTuple

import torch
from torch import nn

SALIENT_SIZE = 16
SUBSPACE_SIZE = 8
DROPOUT = 0.3
TEMPLATE_MOMENTUM = 0.1


def closeness(values: torch.Tensor, centre: torch.Tensor, behaviours: int) -> torch.Tensor:
    """The logarithm of the weights in equations 10, 13 and 16."""
    return -(values - centre).square().sum(-1) / behaviours


def fuse_subspaces(salient: torch.Tensor, mappings: torch.Tensor, centres: torch.Tensor) -> torch.Tensor:
    """Equations 10 to 12: each subspace's weighted sum, side by side."""
    mapped = torch.einsum("nkd,qds->nkqs", salient, mappings)
    weights = closeness(mapped, centres, salient.shape[1]).exp()
    return (weights[..., None] * mapped).sum(1).flatten(1)


def fuse_decisions(salient: torch.Tensor, decisions: torch.Tensor, centre: torch.Tensor) -> torch.Tensor:
    """Equations 13 and 14 on log-probabilities, with the weights scaled to sum to 1."""
    weights = closeness(salient, centre, salient.shape[1]).log_softmax(1)
    return (weights[..., None] + decisions).logsumexp(1)


def match_templates(salient: torch.Tensor, templates: torch.Tensor, centre: torch.Tensor) -> torch.Tensor:
    """Equations 15 to 17: each crop's similarity to each template."""
    crop, template = (
        closeness(each, centre, salient.shape[1]).exp()[..., None] * nn.functional.normalize(each, dim=-1)
        for each in (salient, templates)
    )
    return crop.flatten(1) @ template.flatten(1).T


class Verdict(NamedTuple):
    """The SVM's margins, then log-probabilities: the paper's FF and SFF, the templates', and all three's."""

    margins: torch.Tensor
    by_subspaces: torch.Tensor
    by_decisions: torch.Tensor
    by_templates: torch.Tensor
    answer: torch.Tensor
    salient: torch.Tensor

    def loss(self, truth: torch.Tensor) -> torch.Tensor:
        """Equation 19, plus the SVM's hinge loss. Weight decay is the SVM's other term."""
        parts = [self.by_subspaces, self.by_decisions, self.answer]
        fused = torch.stack([nn.functional.nll_loss(part, truth) for part in parts]).mean()
        sides = 2 * nn.functional.one_hot(truth, self.margins.shape[1]) - 1
        return fused + (1 - sides * self.margins).relu().mean()


class Fusion(nn.Module):
    def __init__(self, inputs: int, behaviours: int, subspaces: int) -> None:
        super().__init__()
        self.dropout = nn.Dropout(DROPOUT)
        self.svm = nn.Linear(inputs, behaviours)
        self.connected = nn.Linear(inputs, behaviours * SALIENT_SIZE)
        self.mappings = nn.Parameter(torch.randn(subspaces, SALIENT_SIZE, SUBSPACE_SIZE) / SALIENT_SIZE**0.5)
        self.centres = nn.Parameter(torch.zeros(subspaces, SUBSPACE_SIZE))
        self.fused_classifier = nn.Linear(subspaces * SUBSPACE_SIZE, behaviours)
        self.classifiers = nn.Parameter(torch.randn(behaviours, SALIENT_SIZE, behaviours) / SALIENT_SIZE**0.5)
        self.centre = nn.Parameter(torch.zeros(SALIENT_SIZE))
        self.log_sharpness = nn.Parameter(torch.tensor(1.0))
        self.register_buffer("templates", torch.zeros(behaviours, behaviours, SALIENT_SIZE))

    def forward(self, features: torch.Tensor) -> Verdict:
        features = self.dropout(features)
        margins = self.svm(features)
        # A behaviour's feature is salient as far as the SVM finds that behaviour.
        salient = (
            self.connected(features).unflatten(1, (-1, SALIENT_SIZE)).tanh() * margins.sigmoid()[..., None]
        )
        decisions = torch.einsum("nkd,kdp->nkp", salient, self.classifiers).log_softmax(-1)
        votes = (
            self.fused_classifier(fuse_subspaces(salient, self.mappings, self.centres)).log_softmax(1),
            fuse_decisions(salient, decisions, self.centre),
            (self.log_sharpness.exp() * match_templates(salient, self.templates, self.centre)).log_softmax(1),
        )
        return Verdict(margins, *votes, torch.stack(votes).mean(0).log_softmax(1), salient)

    @torch.no_grad()
    def update_templates(self, salient: torch.Tensor, truth: torch.Tensor) -> None:
        """A behaviour's template is the running mean of its crops' salient features."""
        members = nn.functional.one_hot(truth, len(self.templates)).T.float()
        counts = members.sum(1)[:, None, None]
        means = torch.einsum("pn,nkd->pkd", members, salient) / counts.clamp(min=1)
        self.templates.lerp_(means, TEMPLATE_MOMENTUM * (counts > 0))
