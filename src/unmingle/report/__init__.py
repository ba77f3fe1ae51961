"""Seeing a separation: ``report.html``, and the view in a notebook."""
