"""Reading and writing: audio, label files and tables."""
