"""The arithmetic behind the plots of a table: arrays to draw, and the rows under each mark."""
