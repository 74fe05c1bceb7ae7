"""Detection: the model of a network, how it is learnt, and the engine that judges with it."""
