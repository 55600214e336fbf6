"""Columns of images. A table holds only digests and places, and reads an image to use it."""

from modelblame.data.cells.images.array import ImageArray, ImageDtype, image_names, images_in
from modelblame.data.cells.images.cell import Image

__all__ = ["Image", "ImageArray", "ImageDtype", "image_names", "images_in"]
