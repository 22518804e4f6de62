"""Pictures of the environments, kept apart from their dynamics and imported only to draw."""
