"""The figures that the paper prints. Its plots are not copied."""

SIZES = (128, 256, 512, 1024, 2048, 4096)
MEANS = (0.54, 0.27, 0.13, 0.06, 0.03, 0.02)
MAXIMA = (5.48, 2.74, 1.39, 0.70, 0.35, 0.16)
"""Table I, in percent."""
MEAN_POINTS = tuple((16, mean) for mean in MEANS)
"""The table names no gain. Its means are those of gain 16."""
RMS_POINTS = ((2, 1.8e-3), (16, 1.2e-4))
"""Gain and transfer-function error, in 2 kB at the full bandwidth."""
