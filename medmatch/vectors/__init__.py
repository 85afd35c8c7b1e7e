"""Term vectors: what a phrase means, as the sum of one row for each of its tokens."""
