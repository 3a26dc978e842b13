"""The faults that `reid` reports to a user."""


class ReidError(Exception):
    """A fault that the user can mend. The message says how."""


class VideoError(ReidError):
    """The file is no usable video."""


class ModelError(ReidError):
    """A model could not be downloaded or loaded."""


class FloorError(ReidError):
    """The floor points do not tie the picture to the floor."""


class PhotoError(ReidError):
    """A photo or clip does not show one person well enough."""


class TableError(ReidError):
    """A table of names, floor points, seats or areas is incomplete, or does not fit the video."""
