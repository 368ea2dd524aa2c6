"""What kernels stand on: arrays, hashing, compilation, memory and threads."""
