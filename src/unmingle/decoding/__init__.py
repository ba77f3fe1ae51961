"""Blind decoding: two unknown talkers, one known small vocabulary.

- The deformable spectrogram: ``deformable``, ``layers``, ``filling``, ``boundaries``, ``regions``.
- The model: ``recogniser`` holds word HMMs (``graph``), whose states are scored by a ``network``
  that hears ``cues``, and by ``gaussians`` that allow for ``missing`` subbands.
- Making one: ``teaching`` reads ``lessons``, finds their ``alignment``, and runs ``learning`` on a
  ``simulation`` of mixtures.
- Using one: ``talkers`` puts a ``question`` to ``best``, a ``joint`` search, or to ``paper``, which
  runs ``queyranne``. Both start from ``listening`` with the network.
"""
