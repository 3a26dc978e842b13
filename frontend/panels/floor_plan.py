"""The room, for the scripts that draw it."""

from collections.abc import Callable
from typing import Any

from django.urls import reverse

from classroom.api.rooms import SeatSerializer, ZoneSerializer, relabelled
from classroom.models.rooms import Room


def plan_data(room: Room, label: Callable[[str], str] = str) -> dict[str, Any]:
    """What the browser needs to draw the room."""
    plan = {
        "edges": room.edges,
        "picture": reverse("api:room-plan", args=[room.pk]) if room.plan else None,
        "seats": SeatSerializer(room.seats.all(), many=True).data,
        "zones": ZoneSerializer(room.zones.all(), many=True).data,
    }
    return relabelled(plan, label)
