import io
import math
from typing import IO

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from PIL import Image, ImageOps

MOST_PIXELS = 100_000_000
LONGEST_STORED_SIDE = 2000
BAND_ROWS = 50

# Pillow warns from a little under our own limit, which is checked below.
Image.MAX_IMAGE_PIXELS = MOST_PIXELS


def clean_plan(upload: IO[bytes]) -> tuple[bytes, int, int]:
    """An upright PNG with no metadata, and the upright size of the picture as it was uploaded."""
    too_large = ValidationError(_("The plan is larger than the limit of 100 megapixels."))
    try:
        with Image.open(upload, formats=["PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF"]) as opened:
            if opened.width * opened.height > MOST_PIXELS:
                raise too_large
            # At the limit, each whole copy takes 400 MB of the web process.
            ImageOps.exif_transpose(opened, in_place=True)
            across, down = opened.size
            picture = _reduced_on_white(opened)
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError):
        raise ValidationError(_("The plan is not a whole picture. Save it as PNG or JPEG.")) from None
    picture.thumbnail((LONGEST_STORED_SIDE, LONGEST_STORED_SIDE))
    png = io.BytesIO()
    picture.save(png, "PNG")
    return png.getvalue(), across, down


def _reduced_on_white(picture: Image.Image) -> Image.Image:
    """By a whole factor, a band of rows at a time."""
    factor = max(max(picture.size) // LONGEST_STORED_SIDE, 1)
    reduced = Image.new("RGB", (math.ceil(picture.width / factor), math.ceil(picture.height / factor)))
    step = factor * BAND_ROWS
    for top in range(0, picture.height, step):
        band = picture.crop((0, top, picture.width, min(top + step, picture.height))).convert("RGBA")
        on_white = Image.new("RGB", band.size, "white")
        on_white.paste(band, mask=band)
        reduced.paste(on_white.reduce(factor), (0, top // factor))
    return reduced
