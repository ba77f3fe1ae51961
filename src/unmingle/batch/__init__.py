"""Many recordings, from file to file: on one core, several, or several machines."""
