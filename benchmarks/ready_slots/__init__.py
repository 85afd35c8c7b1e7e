"""The ready TSPMN: its figures, what its pre-training adds, and the command that packs it."""
