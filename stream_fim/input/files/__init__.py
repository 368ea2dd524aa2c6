"""Sales data as shops export it: files, folders and frames, to batches in time order."""
