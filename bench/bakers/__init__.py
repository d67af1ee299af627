"""For each kind of light bake: its recipe, how it is read back, and what a peer traces in its place."""
