"""The circuit of Lam and Mak's eigenfilter."""
