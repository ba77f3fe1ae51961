"""Voices: their recipes, enrolment, file format and identification."""
