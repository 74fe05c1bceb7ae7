"""The fast Gauss transform: RBF sums over many centres, each with a proven bound on its error."""
