"""The short-time Fourier transform, filter banks, and what a masker is."""
