"""The stage that compares a span with a name: what agrees, what is left over, and what contradicts."""
