import io
from typing import IO

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from PIL import Image, ImageOps

MOST_PIXELS = 100_000_000
LONGEST_STORED_SIDE = 2000

# Pillow warns from a little under our own limit, which is checked below.
Image.MAX_IMAGE_PIXELS = MOST_PIXELS


def clean_plan(upload: IO[bytes]) -> tuple[bytes, int, int]:
    """An upright PNG with no metadata, and the upright size of the picture as it was uploaded."""
    too_large = ValidationError(_("The plan is larger than the limit of 100 megapixels."))
    try:
        with Image.open(upload, formats=["PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF"]) as opened:
            if opened.width * opened.height > MOST_PIXELS:
                raise too_large
            picture = ImageOps.exif_transpose(opened).convert("RGBA")
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError):
        raise ValidationError(_("The plan is not a whole picture. Save it as PNG or JPEG.")) from None
    across, down = picture.size
    picture.thumbnail((LONGEST_STORED_SIDE, LONGEST_STORED_SIDE))
    on_white = Image.new("RGB", picture.size, "white")
    on_white.paste(picture, mask=picture)
    png = io.BytesIO()
    on_white.save(png, "PNG")
    return png.getvalue(), across, down
