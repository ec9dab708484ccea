"""Arrays in, arrays out: solvers, tree growth and distances."""
