"""The changes to write at the next checkpoint, and the proof that they were all written."""
