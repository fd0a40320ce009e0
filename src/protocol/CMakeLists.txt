# The vocabulary and the seams.
smith_module(protocol USES sandbox)
