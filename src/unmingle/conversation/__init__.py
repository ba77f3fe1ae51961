"""Who speaks when, and enrolling each person from the recording itself."""
