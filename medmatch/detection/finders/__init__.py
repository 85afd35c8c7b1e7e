"""The three ways to find mentions: alignment, span embeddings and a TSPMN."""
