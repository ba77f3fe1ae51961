"""``unmingle serve``: a local page over the public API."""
