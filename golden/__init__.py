"""The numbers: parameters, float references and bit-exact integer models. No Amaranth."""
