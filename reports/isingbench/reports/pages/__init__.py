"""The HTML pages, and the files beside them."""
