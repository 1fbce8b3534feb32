"""What the whole package stands on: errors, plugin lookup, seeds, and compiling kernels."""
