"""From what shops send to batches: files, frames, messages and Python objects."""
