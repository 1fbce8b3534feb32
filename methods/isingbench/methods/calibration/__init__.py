"""From scores to p-values and intervals."""
