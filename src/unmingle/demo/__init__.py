"""A mixture of two synthesised voices, and a sample of each, made by ``training/demo.py``."""

from pathlib import Path

FOLDER = Path(__file__).parent
MIXTURE = FOLDER / "talk.ogg"
#: What each says in the mixture.
SCRIPT = {
    "woman": "The ferry leaves at a quarter past seven, so we should pack the sandwiches tonight "
    "and put the tickets by the front door.",
    "man": "I have been reading about lighthouses, and it seems that the keepers had to wind "
    "the clockwork by hand every two hours.",
}
#: Other speech by each, alone.
SAMPLES = {name: FOLDER / f"{name}.ogg" for name in SCRIPT}
