"""Tell which generation of imagecodecs is installed. Python 3.11 can have none later than 2026.3.6."""

import imagecodecs

# From 2027.1.1 on, it reports and takes a JPEG XL's colours, and decodes one frame of an AVIF animation safely.
NEW_IMAGECODECS = int(imagecodecs.__version__.partition(".")[0]) >= 2027
