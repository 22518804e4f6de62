"""Making runs: here, on threads, in processes or on a cluster."""
