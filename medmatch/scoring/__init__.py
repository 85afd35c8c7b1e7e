"""The stage that scores: the verifier, or a trained model in its place, says how likely each candidate is."""
