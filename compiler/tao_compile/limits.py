"""Input limits, each far above real use. docs/inputs.md states them."""

FILE_BYTES = 8 * 1024 * 1024
NESTING = 64
VALUES = 500_000  # in one file or recipe, once aliases and interpolations are expanded
TEXT_LENGTH = 1024 * 1024  # of one interpolated string
PARENTS = 256  # files in one `defaults:` chain
MATRIX_POINTS = 10_000
