"""Small scenes in two dimensions, on which the real learners are watched; and lessons made of them."""
