"""The list of embedders, for the site or for one study."""

from typing import Any

from django.db.models import Count, Exists, OuterRef, Q
from django.urls import reverse

from classroom.access.rules import To, allowed
from classroom.models.research import Embedder, EmbedderInUse
from classroom.models.school import Study


def embedders_context(user: Any, study: Study | None) -> dict[str, Any]:
    embedders = allowed(user, Embedder).filter(Q(study=study) | Q(study=None) if study else Q())
    in_use = EmbedderInUse.objects.filter(study=study, embedder__in=Embedder.objects.usable()).first()
    return {
        "embedders": embedders.select_related("study")
        .annotate(
            people=Count("trained_on"),
            is_usable=Exists(Embedder.objects.usable().filter(pk=OuterRef("pk"))),
            may_retire=Exists(allowed(user, Embedder, To.CHANGE).filter(pk=OuterRef("pk"))),
        )
        .order_by("-pk"),
        "in_use": in_use and in_use.embedder,
        "use_url": reverse("study-embedder", args=[study.pk]) if study else reverse("embedders"),
    }
