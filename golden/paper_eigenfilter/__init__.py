"""The eigenfilter of Lam and Mak: parameters, float reference and bit-exact model."""
