"""Telling real shifts in lifts and in sales from chance, rhythm and echoes."""
