"""Running jobs in guarded processes, here or on a cluster, and keeping their results."""
