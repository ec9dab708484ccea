"""Forms, generated from the declarations of specs."""
