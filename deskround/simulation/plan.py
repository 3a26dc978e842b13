"""A room's floor plan as a picture."""

import io

from PIL import Image, ImageDraw

from .room import Room

PIXELS_PER_METRE = 100
_OVERSAMPLING = 2
_FLOOR, _WALL, _DESK, _CHAIR, _OUTLINE, _BOARD = (
    "#fcfbf8",
    "#8b9199",
    "#efe8da",
    "#f1f2f4",
    "#c9c5bb",
    "#5d7f72",
)


def plan_image(room: Room) -> bytes:
    """A PNG that spans exactly the room, pale enough for paths and names to be drawn over it."""
    scale = PIXELS_PER_METRE * _OVERSAMPLING
    size = (round(room.width * scale), round(room.depth * scale))
    image = Image.new("RGB", size, _FLOOR)
    draw = ImageDraw.Draw(image)

    def pixels(*metres: float) -> list[float]:
        return [value * scale for value in metres]

    for seat in room.seats:
        chair = pixels(seat.x - 0.19, seat.y - 0.19, seat.x + 0.19, seat.y + 0.19)
        draw.rounded_rectangle(chair, 0.09 * scale, _CHAIR, _OUTLINE, 2)
    for desk in room.desks:
        top = pixels(desk.left, desk.top, desk.right, desk.bottom)
        draw.rounded_rectangle(top, 0.04 * scale, _DESK, _OUTLINE, 3)

    draw.rectangle((0, 0, size[0] - 1, size[1] - 1), outline=_WALL, width=round(0.05 * scale))
    draw.rectangle(pixels(room.board[0], 0.05, room.board[1], 0.14), _BOARD)
    hinge, latch = room.door
    leaf = latch - hinge
    draw.rectangle(pixels(room.width - 0.06, hinge, room.width, latch), _FLOOR)
    draw.arc(pixels(room.width - leaf, hinge - leaf, room.width + leaf, latch), 90, 180, _OUTLINE, 3)
    draw.line(pixels(room.width - leaf, hinge, room.width, hinge), _WALL, 5)

    png = io.BytesIO()
    image.reduce(_OVERSAMPLING).save(png, "PNG")
    return png.getvalue()
